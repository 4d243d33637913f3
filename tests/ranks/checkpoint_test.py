#!/usr/bin/env python3
"""Kills a job at each step of a save, and loads what is left on another number of ranks. Takes the program's path."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))

# Saves turn 1, and then turn 2, during which the given rank stops before or after its first call of the given function.
SAVER = """
import os, sys, time
import weft
from weft.distributed import checkpoint
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import Shard, distribute_tensor

def save(turn):
    table = distribute_tensor(weft.full((5, 3), float(turn)), init_device_mesh("cpu", (2,)), [Shard(0)])
    checkpoint.save({"table": table, "turn": turn}, checkpoint_id="run")

def stop(*args):
    if when == "after":
        function(*args)
    print(os.getpid(), flush=True)
    time.sleep(60)

rank, when, module, name = sys.argv[1:]
save(1)
if weft.distributed.get_rank() == int(rank):
    owner = {"os": os, "weft": weft}[module]
    function = getattr(owner, name)
    setattr(owner, name, stop)
save(2)
"""

RESUMER = """
import weft
from weft.distributed import checkpoint

state = {"table": weft.zeros(5, 3), "turn": 0}
checkpoint.load(state, checkpoint_id="run")
print(state["turn"], state["table"].min().item(), state["table"].max().item())
checkpoint.save(state, checkpoint_id="run")
"""


class KilledSave(unittest.TestCase):
    def check(self, moment, turn):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "saver.dsl").write_text(SAVER)
        (folder / "resumer.dsl").write_text(RESUMER)
        command = [WEFT, "run", "-n", "2", "saver.dsl", *moment.split()]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as job:
            os.kill(int(job.stdout.readline()), signal.SIGKILL)
            self.assertNotEqual(job.wait(timeout=30), 0)
        shown = subprocess.check_output([WEFT, "resumer.dsl"], cwd=folder, text=True, timeout=60)
        self.assertEqual(shown, f"{turn} {turn}.0 {turn}.0\n")
        # The next save leaves nothing of the killed one: an index and its one shard.
        self.assertEqual(len(list((folder / "run").iterdir())), 2)

    def test_before_a_shard_is_written(self):
        self.check("1 before weft save", 1)

    def test_after_a_shard_is_written(self):
        self.check("0 after weft save", 1)

    def test_before_the_index_is_renamed(self):
        self.check("0 before os replace", 1)

    def test_while_old_shards_are_removed(self):
        self.check("0 after os remove", 2)


if __name__ == "__main__":
    unittest.main()
