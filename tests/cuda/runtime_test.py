#!/usr/bin/env python3
"""Tests what only the driver's side shows: replays, waits, and missing parts. Takes the program's path, and runs on the doubles."""

import os
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))

TRAINING = """
import sys
import weft
import weft.nn.functional as F
from weft import nn

model = nn.Sequential(nn.Embedding(8, 8), nn.Linear(8, 8), nn.GELU(), nn.Linear(8, 8))
optimizer = weft.optim.AdamW(model.parameters())
batches = [weft.randint(8, (4,)) for _ in range(3)]

@weft.compile(fullgraph=True)
def step(ids):
    loss = F.cross_entropy(model(ids), ids)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()

for i in range(int(sys.argv[1])):
    step(batches[i % 3])
print(weft.stats(step).kernels)
"""


class Runtime(unittest.TestCase):
    def run_script(self, source, *arguments, options=("--device", "cuda"), loader=(), **variables):
        """Returns the finished process, and what the doubles counted."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "main.dsl").write_text(source)
        environment = os.environ | {"WEFT_DOUBLE_LOG": str(folder)} | variables
        command = [*loader, WEFT, "run", *options, "main.dsl", *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, text=True, capture_output=True, timeout=300)
        lines = [line.split() for log in folder.glob("*.counts") for line in log.read_text().splitlines()]
        return done, Counter({name: int(count) for name, count in lines})

    def later_steps(self, source):
        """The output, and the counts of steps 41 to 50 alone."""
        (_, early), (done, late) = self.run_script(source, "40"), self.run_script(source, "50")
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout, late - early

    def test_a_training_step_is_replayed_and_waits_once(self):
        _, counts = self.later_steps(TRAINING)
        self.assertGreaterEqual(counts["graph_launches"], 10)
        self.assertEqual([counts[name] for name in ("graph_captures", "allocations", "uploads", "modules")], [0] * 4)
        self.assertEqual(counts["synchronizations"], 10)

    def test_a_step_without_checks_is_one_launch_and_never_waits(self):
        source = (
            "import sys, weft\nx, w = weft.ones(4, 4), weft.eye(4)\n"
            "step = weft.compile(lambda: x.copy_(((x @ w).tanh() @ w).sin() @ w))\n"
            "for _ in range(int(sys.argv[1])):\n    step()\n"
        )
        _, counts = self.later_steps(source)
        self.assertEqual((counts["graph_launches"], counts["synchronizations"]), (10, 0))

    def test_eager_ops_do_not_wait(self):
        source = "import sys, weft\nx = weft.ones(4, 4)\nfor _ in range(int(sys.argv[1])):\n    x = (x @ x).softmax(0) + 1\n"
        _, counts = self.later_steps(source)
        self.assertEqual((counts["matmuls"], counts["synchronizations"], counts["allocations"]), (10, 0, 0))

    def test_a_graph_that_runs_out_of_memory_twice_leaves_no_failed_check_behind(self):
        # Neither the sort's scratch memory nor the result fits.
        source = (
            "import weft\ntable, keys = weft.ones(4, 4), weft.zeros(1 << 20, dtype=weft.float64)\n"
            "step = weft.compile(lambda ids: (table[ids], keys.argsort().expand(64, -1) + 1), fullgraph=True)\n"
            "try:\n    step(weft.tensor([9]))\nexcept MemoryError:\n    print(table[weft.tensor([1])].sum().item())\n"
        )
        done, _ = self.run_script(source, WEFT_DOUBLE_MEMORY_MIB="32")
        self.assertEqual(done.stdout, "4.0\n", done.stderr)

    def test_cubins_are_kept_on_disk_for_each_architecture(self):
        cache = Path(self.enterContext(tempfile.TemporaryDirectory()))
        source = "import weft\nprint(weft.compile(lambda x: x.sum(1) * 2)(weft.ones(2, 3)).tolist())"
        stored = []
        for architecture in ("90", "90", "80"):
            done, _ = self.run_script(source, WEFT_CACHE_DIR=str(cache), WEFT_DOUBLE_ARCHITECTURE=architecture)
            self.assertEqual(done.stdout, "[6.0, 6.0]\n", done.stderr)
            stored.append({path.name: path.stat().st_ino for path in cache.glob("*/*") if path.name != "growth"})
        self.assertEqual(stored[0], stored[1])
        self.assertEqual(len(stored[2]), 2 * len(stored[0]))
        self.assertGreater(len(stored[0]), 0)

    def test_a_toolkit_off_the_loaders_path_compiles(self):
        cache = self.enterContext(tempfile.TemporaryDirectory())
        loader = ["/lib64/ld-linux-x86-64.so.2", "--inhibit-cache"]
        done, _ = self.run_script("import weft\nprint(weft.arange(3).tolist())", loader=loader, WEFT_CACHE_DIR=cache)
        self.assertEqual(done.stdout, "[0, 1, 2]\n", done.stderr)

    def test_a_script_for_the_cpu_leaves_the_driver_alone(self):
        done, counts = self.run_script("import weft\nprint(weft.ones(2).sum().item())", options=())
        self.assertEqual((done.stdout, counts), ("2.0\n", {}))

    def test_a_missing_gpu_is_named(self):
        done, _ = self.run_script("print(1)", WEFT_DOUBLE_GPUS="0")
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("the NVIDIA driver finds no GPU", done.stderr)
        done, _ = self.run_script("import weft\nweft.ones(1).cuda()", options=(), WEFT_DOUBLE_GPUS="0")
        self.assertRegex(done.stderr, r"(?s)main.dsl:2:1.*RuntimeError: .*finds no GPU")

    def test_a_missing_driver_is_named(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # This hides a real driver too.
        (folder / "libcuda.so.1").write_text("not a library")
        done, _ = self.run_script("print(1)", LD_LIBRARY_PATH=str(folder))
        self.assertEqual(done.returncode, 2)
        self.assertIn("the NVIDIA driver is missing", done.stderr)


if __name__ == "__main__":
    unittest.main()
