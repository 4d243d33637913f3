#!/usr/bin/env python3
"""Tests jobs on several GPUs, by what the doubles of the driver and NCCL see of them. Takes the program's path."""

import os
import subprocess
import textwrap
import unittest
from pathlib import Path
from unittest import mock

from ranks_test import WEFT, Job

ROOT = Path(__file__).resolve().parents[2]
OPERATIONS = ["ncclAllReduce", "ncclAllGather", "ncclReduceScatter", "ncclBroadcast", "ncclSend", "ncclRecv"]
EVERY_COLLECTIVE = """
    x = weft.arange(4.0) + 10 * rank
    assert all_reduce(x).tolist() == [10, 12, 14, 16]
    assert all_gather(x[:1]).tolist() == [0, 10]
    assert reduce_scatter(x).tolist() == [[10, 12], [14, 16]][rank]
    assert broadcast(x, 1).tolist() == [10, 11, 12, 13]
    assert permute(x, [1, 0])[0].item() == 10 - 10 * rank
    assert all_to_all(x, [[0, 3], [4, 1]][rank], [[0, 4], [3, 1]][rank]).tolist() == [[10, 11, 12], [0, 1, 2, 3, 13]][rank]
    dist.recv(x, 0) if rank else dist.send(x, 1)
    assert x.tolist() == [0, 1, 2, 3]
"""
TIMED_OUT = r"DistError: timed out after 3 s \(see --timeout\): the GPU of rank \d did not complete "


class GpuJob(Job):
    def launch(self, source, ranks=2, options=("--device", "cuda"), **variables):
        with mock.patch.dict(os.environ, WEFT_DOUBLE_LOG=str(self.folder), **variables):
            self.start(source, ranks, options)

    def passes(self, source, **settings):
        self.launch(source, **settings)
        status, out, errors = self.finish()
        self.assertEqual((status, errors), (0, ""))
        return out

    def counts(self, name):
        """For each rank."""
        tables = [dict(line.split() for line in log.read_text().splitlines()) for log in self.folder.glob("*.counts")]
        return sorted(int(table.get(name, 0)) for table in tables)


class Carrying(GpuJob):
    def test_nccl_carries_the_data(self):
        self.passes(EVERY_COLLECTIVE)
        self.assertEqual([self.counts(name) for name in OPERATIONS], [[1, 1]] * 4 + [[3, 3], [2, 4]])
        self.assertEqual(self.counts("ncclAllReduce_bytes"), [16, 16])
        # One for each `tolist` and `item`.
        self.assertEqual(self.counts("downloads"), [7, 7])
        self.assertEqual(self.counts("ncclCommInitRank"), self.counts("ncclCommDestroy"))
        self.assertEqual(self.counts("ncclCommDestroy"), [1, 1])

    def test_ranks_that_share_a_gpu_need_no_nccl(self):
        self.passes(EVERY_COLLECTIVE + "    assert 'libnccl' not in open('/proc/self/maps').read()", CUDA_VISIBLE_DEVICES="2")

    def test_one_rank_can_turn_nccl_off(self):
        self.passes("\n    if rank: os.environ['WEFT_NCCL'] = 'never'" + EVERY_COLLECTIVE)
        self.assertEqual(self.counts("ncclCommInitRank"), [0, 0])

    def test_only_the_calls_whose_ranks_share_a_gpu_avoid_nccl(self):
        source = """
            pair = dist.new_group([0, 1] if rank < 2 else [2])
            started = [all_reduce(x * turn, group=group) for turn in range(5) for group in (pair, None)]
            assert sum(started).tolist() == [50 if rank < 2 else 40] * 4
        """
        self.passes(source, ranks=3, CUDA_VISIBLE_DEVICES="0,1")
        self.assertEqual(self.counts("ncclAllReduce"), [0, 5, 5])

    def test_a_group_of_one_uses_nccl_only_when_told(self):
        source = f"sys.path += [{str(ROOT / 'tests/ranks')!r}, {str(ROOT / 'tests/conformance')!r}]\nimport nccl_one_rank"
        self.assertEqual(self.passes(source, CUDA_VISIBLE_DEVICES="0", WEFT_NCCL="always"), "ok\n")
        self.assertTrue(all(self.counts(name)[0] > 0 for name in OPERATIONS))
        self.launch(source, CUDA_VISIBLE_DEVICES="0")
        self.assertIn("NCCL was not used", self.finish()[2])

    def test_a_wait_does_not_stall_the_host(self):
        """The first transfer never ends, and yet both ranks get past all their waits."""
        source = """
            step = weft.compile(lambda x: all_reduce(x * 2) + 1, fullgraph=True)
            for _ in range(6):
                x = step(wait(all_reduce(x)))
            dist.barrier()
            print("past the waits")
            sys.exit(5)
        """
        self.launch(source, WEFT_DOUBLE_NCCL_FAULT="hang:1")
        self.assertEqual(self.finish(), (5, "past the waits\n" * 2, ""))
        self.assertEqual(self.counts("ncclAllReduce"), [12, 12])

    def test_a_transfer_goes_forward_with_no_wait(self):
        """Rank 1 makes no call of any kind until rank 0 has its result."""
        source = """
            total = all_reduce(x)
            if rank == 0:
                assert total.tolist() == [2] * 4
                open("done", "w").close()
            while not os.path.exists("done"):
                time.sleep(0.01)
        """
        self.passes(source)
        os.remove(self.folder / "done")
        self.passes(source, CUDA_VISIBLE_DEVICES="0")

    def test_memory_that_is_let_go_is_safe_to_reuse(self):
        source = """
            for turn in range(20):
                if rank == turn % 2:
                    all_reduce(x * turn)
                    y = x * turn
                    dist.send(y, 1 - rank)
                    y.zero_()
                    junk = [weft.full((4,), -1.0) for _ in range(4)]
                    dist.barrier()
                    assert all([t.tolist() == [-1] * 4 for t in junk])
                else:
                    turn % 4 < 2 and time.sleep(0.05)
                    assert all_reduce(x).tolist() == [turn + 1] * 4
                    y = weft.empty(4)
                    dist.recv(y, 1 - rank)
                    assert y.tolist() == [turn] * 4
                    dist.barrier()
        """
        self.passes(source)
        self.passes(source, CUDA_VISIBLE_DEVICES="0")

    def test_graphs_are_captured_between_transfers(self):
        source = """
            w = weft.eye(4)
            step = weft.compile(lambda x: all_reduce(x, "avg") + (((x * 2) @ w + 1) @ w).sum(1, True) * 0 + 1, fullgraph=True)
            x = weft.zeros(4, 4)
            for _ in range(12):
                x = step(x)
            assert x.tolist() == [[12] * 4] * 4
        """
        self.passes(source)
        self.assertGreater(self.counts("graph_launches")[0], 0)

    @unittest.skipIf("WEFT_TEST_SANITIZED" in os.environ, "a built library has no sanitizer's runtime")
    def test_a_built_library_brings_its_kernel_for_max(self):
        entry = "def both(x): return all_reduce(x * 2), all_reduce(x, 'max')\nweft.export(both, (weft.ones(2),))"
        (self.folder / "model.dsl").write_text("import weft\nfrom weft.collectives import all_reduce\n" + entry)
        subprocess.run([WEFT, "build", "--device", "cuda", "-n", "2", "model.dsl", "-o", "libm.so"], cwd=self.folder, check=True)
        self.passes("assert [t.tolist() for t in weft.load_library(f'./libm.{rank}.so').both(x[:2] + rank)] == [[6, 6], [2, 2]]")
        self.assertEqual([self.counts(name) for name in ("ncclAllReduce", "ncclAllGather")], [[1, 1]] * 2)


class Failing(GpuJob):
    def fails(self, source, fault, ending):
        self.launch(source, options=("--device", "cuda", "--timeout", "3"), WEFT_DOUBLE_NCCL_FAULT=fault)
        return self.ends(1, ending)

    def test_cpu_against_gpu(self):
        self.launch("wait(all_reduce(x if rank else x.cpu()))")
        self.ends(1, r"DistError: the ranks disagree on the device\n  rank 0: .*:4:6\n  rank 1: .*:4:6, on a GPU")
        self.assertEqual(self.counts("ncclCommInitRank"), [0, 0])

    def test_a_stuck_collective_is_never_read(self):
        out = self.fails("print(all_reduce(x).sum().item())", "hang:1:1", TIMED_OUT + r"all_reduce \(sum\) .* at main.dsl:4:7")
        self.assertEqual(out, "")

    def test_the_end_of_the_script_drains(self):
        self.fails("wait(all_gather(x))", "hang:1", TIMED_OUT + "all_gather .*")

    def test_an_asynchronous_error_reaches_all_ranks_and_stays(self):
        """It is long before the time-out. The second group's kernel lies behind the one that failed."""
        source = """
            pair = dist.new_group([0, 1] if rank < 2 else [2])
            wait(all_reduce(x, group=pair))
            chain = lambda: all_reduce(all_reduce(x, group=pair)).tolist()
            for action in (chain, weft.cuda.synchronize, x.tolist, dist.barrier):
                try:
                    action()
                except dist.DistError as error:
                    with open(f"rank{rank}", "a") as log:
                        log.write(f"{error}\\n")
            while not all([os.path.exists(f"rank{i}") and open(f"rank{i}").read().count("\\n") == 4 for i in range(3)]):
                time.sleep(0.01)
        """
        self.launch(source, ranks=3, WEFT_DOUBLE_NCCL_FAULT="error:2:1")
        message = r"rank 1 failed in all_reduce \(sum\) of float32\[4\] at main.dsl:\d+:\d+: NCCL error in .*"
        self.ends(1, "DistError: " + message)
        for rank in range(3):
            self.assertRegex((self.folder / f"rank{rank}").read_text(), rf"\A({message}\n){{4}}\Z")

    def test_a_communicator_that_cannot_be_made(self):
        self.fails("all_reduce(x).tolist()", "init:1:1", "DistError: rank 1 failed in all_reduce .*: NCCL error in .*")

    def test_nccl_cannot_be_loaded(self):
        """Another library under its name hides the real one. The ranks stay in step."""
        libraries = os.environ["LD_LIBRARY_PATH"]
        (self.folder / "libnccl.so.2").symlink_to(Path(libraries, "libcuda.so.1"))
        source = """
            try:
                all_reduce(x).tolist()
            except dist.DistError as error:
                rank or print(error)
            assert all_reduce(x.cpu()).tolist() == [2] * 4
        """
        out = self.passes(source, LD_LIBRARY_PATH=f"{self.folder}:{libraries}")
        self.assertRegex(out, r"\Arank 0 cannot join all_reduce .*: libnccl.so.2 is too old.*\n.*WEFT_NCCL=never")

    def test_an_unknown_setting(self):
        self.launch("all_reduce(x)", WEFT_NCCL="off")
        self.ends(1, "DistError: WEFT_NCCL may be 'never' or 'always', not 'off'")


class AsInPyTorch(GpuJob):
    """Scripts that name their devices, with no --device."""

    MODEL = """
        from weft import nn
        dist.init_process_group("nccl")
        assert dist.get_backend() == "nccl"
        weft.manual_seed(0)
        model, single, batch = nn.Linear(4, 2), nn.Linear(4, 2), weft.randn(2, 3, 4)
        single.load_state_dict(model.state_dict())
        single(batch).square().mean().backward()
    """

    def trains(self, source):
        self.passes(textwrap.dedent(self.MODEL) + textwrap.dedent(source), options=())

    def test_data_parallel_moves_its_inputs(self):
        self.trains("""
            from weft.nn.parallel import DistributedDataParallel
            parallel = DistributedDataParallel(model.to(rank), device_ids=[rank], output_device=rank)
            parallel(batch[rank]).square().mean().backward()
            assert model.weight.grad.device.index == rank and weft.allclose(model.weight.grad.cpu(), single.weight.grad)
        """)
        self.assertEqual(self.counts("ncclAllReduce"), [1, 1])

    def test_a_mesh_takes_the_gpu_of_the_local_rank(self):
        self.trains("""
            from weft.distributed import checkpoint
            from weft.distributed.fsdp import fully_shard
            fully_shard(model)(batch[rank]).square().mean().backward()
            assert model.weight.device == weft.device("cuda", rank)
            assert weft.allclose(model.weight.grad.full_tensor().cpu(), single.weight.grad)
            checkpoint.save(model.state_dict(), checkpoint_id="saved")
            state = fully_shard(nn.Linear(4, 2, device="meta")).state_dict()
            checkpoint.load(state, checkpoint_id="saved")
            assert state["weight"].device.index == rank and weft.equal(state["weight"].full_tensor().cpu(), single.weight)
        """)
        self.assertEqual(self.counts("ncclReduceScatter"), [1, 1])

    def test_a_mesh_keeps_a_chosen_gpu(self):
        self.trains("""
            from weft.distributed.tensor import Shard, distribute_tensor
            weft.cuda.set_device(3 - 3 * rank)
            sharded = distribute_tensor(batch, dist.init_device_mesh("cuda", (2,)), [Shard(0)])
            assert sharded.device.index == 3 - 3 * rank and weft.equal(sharded.full_tensor().cpu(), batch)
        """)

    def test_a_pipeline_may_mix_devices(self):
        self.trains("""
            from weft.distributed.pipelining import PipelineStage, Schedule1F1B
            stage = PipelineStage(nn.Identity(), 1, 2, "cpu") if rank else PipelineStage(model.to(1), 0, 2, "cuda:1")
            schedule = Schedule1F1B(stage, 2, lambda y, _: y.square().mean())
            schedule.step(target=batch) if rank else schedule.step(batch.to(1))
            assert rank or weft.allclose(model.weight.grad.cpu(), single.weight.grad)
        """)


if __name__ == "__main__":
    unittest.main()
