#!/usr/bin/env python3
"""Tests jobs of several ranks from outside: how they start, overlap and end. Takes the program's path."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path
from unittest import mock

WEFT = os.path.abspath(sys.argv.pop(1))
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--quiet", "--bind-to", "none"]
MPIRUN += ["--mca", "plm", "isolated", "-n", "3"]
# Only a hang takes this long.
PATIENCE = 60
PRELUDE = """\
import os, sys, time, weft, weft.distributed as dist
from weft.collectives import *
rank = dist.get_rank(); x = weft.ones(4)
"""
# Tells the test the ranks' process ids, once all of them run.
ROLL_CALL = "ids = all_gather(weft.tensor([os.getpid()])).tolist(); rank or print(*ids)\n"


def available_gibibytes():
    return int(re.search(r"MemAvailable: *(\d+)", Path("/proc/meminfo").read_text())[1]) / 2**20


class Job(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, source, ranks=2, options=(), arguments=(), launcher=None):
        """The script's own lines count from 4."""
        (self.folder / "main.dsl").write_text(PRELUDE + textwrap.dedent(source).lstrip("\n"))
        command = [*launcher, WEFT, "run"] if launcher else [WEFT, "run", "-n", str(ranks)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.job = subprocess.Popen(
            [*command, *options, "main.dsl", *arguments], cwd=self.folder, text=True, start_new_session=True, **pipes
        )
        self.enterContext(self.job)
        self.addCleanup(self.job.kill)

    def start_with_roll_call(self, source, **settings):
        self.start(ROLL_CALL + textwrap.dedent(source), **settings)
        return [int(word) for word in self.job.stdout.readline().split()]

    def survivors(self):
        """The processes that still work in the job's folder."""
        return [link.parent.name for link in Path("/proc").glob("[0-9]*/cwd") if self.is_folder(link)]

    def is_folder(self, link):
        try:
            return link.samefile(self.folder)
        except OSError:
            return False

    def finish(self, given=""):
        out, errors = self.job.communicate(given, timeout=PATIENCE)
        self.assertEqual(self.survivors(), [])
        return self.job.returncode, out, errors

    def ends(self, status, ending):
        """The job ends with one message, whose last lines match `ending`. Returns its output."""
        got, out, errors = self.finish()
        self.assertEqual(got, status, errors)
        self.assertRegex(errors, rf"\A(Rank \d of \d \w+:\n(Traceback.*\n(main\.dsl.*\n| .*\n)+)?)?{ending}\n\Z")
        return out


class Launching(Job):
    PLACES = """
        names = [int(os.environ[name]) for name in ("RANK", "LOCAL_RANK", "WORLD_SIZE")]
        rows = all_gather(weft.tensor([names + [weft.get_num_threads()]])).tolist()
        rank or print(rows)
    """

    def test_every_launcher_tells_a_rank_its_place(self):
        # srun gives the number of ranks, and leaves the rest to MPI.
        like_srun = ["env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "OMPI_COMM_WORLD_LOCAL_SIZE", "SLURM_STEP_NUM_TASKS=3"]
        for ranks, launcher in [(1, None), (3, None), (3, MPIRUN), (3, MPIRUN + like_srun)]:
            self.start(self.PLACES, ranks, launcher=launcher)
            threads = max(1, len(os.sched_getaffinity(0)) // ranks)
            self.assertEqual(self.finish(), (0, f"{[[rank, rank, ranks, threads] for rank in range(ranks)]}\n", ""))

    def test_arguments_stay_text(self):
        words = [":", "--mca", "a b", "", "$HOME", '"q"', "-n", "--app", "é\n*"]
        self.start("rank and print(sys.argv[1:])", arguments=words)
        self.assertEqual(self.finish(), (0, f"{words}\n", ""))

    def test_standard_input_goes_to_rank_0(self):
        self.start("print(rank, len(sys.stdin.read()))")
        self.assertEqual(sorted(self.finish("typed\n" * 100_000)[1].splitlines()), ["0 600000", "1 0"])

    def test_a_status_that_all_give_is_no_fault(self):
        self.start("rank or time.sleep(0.5) or print('late')\nsys.exit(7)")
        self.assertEqual(self.finish(), (7, "late\n", ""))

    def test_a_reader_that_leaves(self):
        self.start("while True: print('line')")
        self.job.stdout.readline()
        self.job.stdout.close()
        self.assertEqual((self.job.wait(timeout=PATIENCE), self.job.stderr.read()), (1, ""))

    def test_a_process_that_only_seems_to_be_a_rank(self):
        self.start("print('ran')", launcher=["env", "WORLD_SIZE=2"])
        self.assertIn("WORLD_SIZE is 2, but this process is alone", self.finish()[2])
        self.start("print('ran')", launcher=["env", "PMI_SIZE=2", "OMPI_MCA_ess_singleton_isolated=1"])
        self.assertEqual(self.ends(2, "weft: the launcher started 2 ranks, but Open MPI sees 1.*"), "")

    def test_two_launchers_are_one_too_many(self):
        self.start("print('ran')", options=["-n", "2"], launcher=MPIRUN)
        self.assertEqual(self.ends(2, "weft: -n starts ranks by itself.*"), "")


class Transfers(Job):
    def test_a_transfer_ends_while_the_peer_is_inside_a_kernel(self):
        # Rank 1's one kernel would take many minutes, so rank 1 never comes to wait for the sum.
        source = """
            def step(x, q):
                total = all_reduce(x)
                return total, weft.nn.functional.scaled_dot_product_attention(q, q, q)
            x, q = weft.full((1 << 22,), rank + 1.0), weft.ones(1, 1, 1 << 21, 2)
            dist.barrier()
            if rank == 1:
                PREPARE(step)(x, q)
                print("rank 1 left its kernel")
            time.sleep(0.3)
            raise ValueError((all_reduce(x) == 3).all().item())
        """
        for prepare in ("", "weft.compile"):
            self.start(source.replace("PREPARE", prepare))
            self.assertEqual(self.ends(1, "ValueError: True"), "")

    @unittest.skipIf("WEFT_TEST_SANITIZED" in os.environ, "too slow with a sanitizer")
    @unittest.skipIf(available_gibibytes() < 12, "needs 12 GiB of free memory")
    def test_more_than_2_gibibytes(self):
        self.start("""
            row = weft.arange(100_003.0)
            x = (row + rank).expand(2**29 // len(row) + 2, -1)
            for exchange, want in [(all_reduce, row * 2 + 1), (lambda x: permute(x, [1, 0]), row + (1 - rank))]:
                got = exchange(x)
                assert got.numel() * 4 > 2**31 and weft.equal(got.amin(0), want) and weft.equal(got.amax(0), want)
                del got
        """)
        self.assertEqual(self.finish(), (0, "", ""))


class Faults(Job):
    def test_ranks_that_disagree(self):
        self.start("wait(all_reduce(x[: 3 if rank == 1 else 4]))", 3)
        call = r"all_reduce \(sum\) of float32\[{}\] at main.dsl:4:6"
        self.ends(1, rf".*DistError: .*on the size\n  ranks 0 and 2: {call.format(4)}\n  rank 1: {call.format(3)}")

    def test_a_disagreement_that_nobody_waits_for(self):
        self.start("all_reduce(x) if rank else all_gather(x)")
        self.ends(1, r".*DistError: .*\n  rank 0: all_gather.*:4:28\n  rank 1: all_reduce.*:4:1")

    def test_a_message_that_nobody_receives(self):
        self.start("rank or dist.send(x, 1)")
        self.ends(1, r".*DistError: rank 1 finished without joining rank 0 in send .* at main.dsl:4:9")

    def test_ranks_that_wait_for_each_other(self):
        self.start("dist.barrier() if rank else dist.recv(x, 1)")
        self.ends(1, r".*DistError: .*wait for each other.*(\n  rank (0: recv|1: barrier).*){2}")

    def test_an_error_is_shown_once(self):
        for launcher in (None, MPIRUN):
            self.start("dist.barrier()\nraise KeyError('all')", 3, launcher=launcher)
            self.ends(1, "KeyError: 'all'")

    def test_a_rank_that_raises_ends_busy_ranks(self):
        self.start("print('kept')\ndist.barrier()\nwhile rank < 2: pass\nraise KeyError('one')", 3)
        _, out, errors = self.finish()
        self.assertEqual((out, errors[:19], errors[-16:]), ("kept\n" * 3, "Rank 2 of 3 failed:", "KeyError: 'one'\n"))

    def test_a_rank_that_exits_early(self):
        self.start("rank and sys.exit(3)\ndist.barrier()")
        self.ends(3, "weft: rank 1 exited with status 3")
        self.start("rank and sys.exit(0)\ndist.barrier()")
        self.ends(1, ".*DistError: rank 1 finished without joining rank 0 in barrier at main.dsl:5:1")

    def test_a_rank_that_is_killed(self):
        # A sanitizer would report the signal as a fault of its own finding.
        quiet = {name: os.environ.get(name, "") + ":handle_segv=0" for name in ("ASAN_OPTIONS", "TSAN_OPTIONS")}
        self.enterContext(mock.patch.dict(os.environ, quiet))
        for number in (signal.SIGKILL, signal.SIGSEGV):
            ids = self.start_with_roll_call("while True: dist.all_reduce(x)", ranks=3)
            os.kill(ids[1], number)
            self.ends(128 + number, rf"weft: rank 1 was killed by signal {number} \(.*\)")

    def test_a_stall_is_traced_to_its_rank(self):
        self.start("time.sleep(999) if rank == 2 else dist.recv(x, rank + 1)", 3, ["--timeout", "2"])
        self.ends(1, r".*DistError: timed out after 2 s .*(rank 2 did not join rank 1|\n  rank 1 waits for rank 2) in recv .*")

    def test_a_late_rank_is_served_after_a_timeout_that_was_caught(self):
        source = """
            while rank == 1 and not os.path.exists("given_up"): time.sleep(0.01)
            try:
                print(all_reduce(x).sum().item())
            except dist.DistError:
                open("given_up", "w").close()
        """
        self.start(source, options=["--timeout", "1"])
        self.assertEqual(self.finish(), (0, "8.0\n", ""))

    def test_a_rank_that_is_frozen(self):
        source = "x = weft.ones(1 << 22)\nwhile True: wait(all_reduce(x))"
        ids = self.start_with_roll_call(source, ranks=3, options=["--timeout", "2"])
        os.kill(ids[1], signal.SIGSTOP)
        self.ends(1, r".*DistError: timed out after 2 s (?s:.*)rank 1 (did not join|stopped|in) .*")

    def test_ctrl_c_lets_every_rank_clean_up(self):
        source = """
            try:
                dist.barrier()
                print("ready")
                dist.barrier() if rank else time.sleep(999)
            finally:
                time.sleep(0.5 * rank)
                print("cleanup", rank)
        """
        self.start(source)
        self.assertEqual([self.job.stdout.readline() for _ in range(2)], ["ready\n"] * 2)
        os.killpg(self.job.pid, signal.SIGINT)
        self.assertEqual(sorted(self.ends(130, "KeyboardInterrupt").splitlines()), ["cleanup 0", "cleanup 1"])

    def test_a_second_ctrl_c_kills(self):
        self.start("try: print(); time.sleep(999)\nfinally: print(); time.sleep(999)")
        for _ in range(2):
            self.assertEqual([self.job.stdout.readline() for _ in range(2)], ["\n"] * 2)
            time.sleep(0.5)
            os.killpg(self.job.pid, signal.SIGINT)
        self.ends(130, "weft: the ranks did not stop .*")

    def test_the_ranks_end_with_the_launcher(self):
        source = "dist.barrier()\nrank or print(os.environ['OMPI_MCA_btl_vader_backing_directory'])\ntime.sleep(999)"
        self.start(source)
        shared_memory = Path(self.job.stdout.readline().strip())
        self.assertTrue(shared_memory.exists())
        self.job.terminate()
        self.assertEqual(self.finish(), (128 + signal.SIGTERM, "", ""))
        self.assertFalse(shared_memory.exists())

        self.start(source)
        self.addCleanup(shutil.rmtree, self.job.stdout.readline().strip())
        self.job.kill()
        deadline = time.monotonic() + PATIENCE
        while self.survivors() and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(self.survivors(), [])


if __name__ == "__main__":
    unittest.main()
