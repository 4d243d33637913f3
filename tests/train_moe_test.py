#!/usr/bin/env python3
"""examples/train_moe.dsl gives one loss curve in every layout, also when it resumes under another.

Usage: train_moe_test.py PATH_TO_WEFT
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parent
EXAMPLE = TESTS.parent / "examples" / "train_moe.dsl"
ON_TWO_HOSTS = TESTS / "ranks" / "on_two_hosts"
SMALL = ["--layers", "2", "--heads", "2", "--experts", "4", "--context", "8", "--batch", "8", "--lr", "0.02"]
STEPS = 20


class TrainMoeTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        (cls.folder / "text.txt").write_text(" ".join(f"{n} × {n} is {n * n}." for n in range(200)), encoding="utf-8")
        cls.alone = cls.losses("--checkpoint", "alone")

    @classmethod
    def launch(cls, *arguments, ranks=1, two_hosts=False):
        launcher = [ON_TWO_HOSTS, str(ranks), WEFT, "run"] if two_hosts else [WEFT, "run", "-n", str(ranks)]
        command = [*launcher, str(EXAMPLE), "--text", "text.txt", *arguments]
        return subprocess.run(command, cwd=cls.folder, capture_output=True, encoding="utf-8", timeout=600)

    @classmethod
    def losses(cls, *arguments, steps=STEPS, two_hosts=False, **degrees):
        """By step, and then on the held-out text."""
        layout = [f"--{name}={degree}" for name, degree in degrees.items()]
        ranks = math.prod(degrees.values())
        done = cls.launch(*SMALL, "--steps", str(steps), *layout, *arguments, ranks=ranks, two_hosts=two_hosts)
        if two_hosts and done.returncode == 77:
            raise unittest.SkipTest(done.stderr)
        assert done.returncode == 0, done.stderr
        return {name: float(loss) for name, loss in re.findall(r"^(step \d+|held-out).* loss (\S+)", done.stdout, re.M)}

    def assert_on_curve(self, losses, first=1, last=STEPS):
        steps = [f"step {step}" for step in range(first, last + 1)]
        self.assertEqual(list(losses), [*steps, "held-out"])
        for name in losses if last == STEPS else steps:
            self.assertAlmostEqual(losses[name], self.alone[name], delta=1e-3, msg=name)

    def assert_refused(self, words, *arguments, status=2, ranks=1):
        done = self.launch(*arguments, ranks=ranks)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(done.stderr.count(words), 1, done.stderr)

    def test_it_learns(self):
        self.assertLess(self.alone[f"step {STEPS}"], self.alone["step 1"] - 1)

    def test_every_layout_gives_the_same_curve(self):
        singles = [{name: 2} for name in ("dp", "tp", "ep", "pp")]
        for degrees in [*singles, {"dp": 2, "tp": 2}, {"dp": 2, "ep": 2}, {"pp": 2, "ep": 2}]:
            with self.subTest(**degrees):
                self.assert_on_curve(self.losses(**degrees))

    def test_two_hosts_give_the_same_curve(self):
        self.assert_on_curve(self.losses(two_hosts=True, dp=2, ep=2))

    def test_a_checkpoint_resumes_under_other_layouts(self):
        self.assert_on_curve(self.losses("--checkpoint", "moved", steps=7, pp=2, ep=2), last=7)
        self.assert_on_curve(self.losses("--checkpoint", "moved", "--resume", steps=14, dp=2, tp=2), first=8, last=14)
        self.assert_on_curve(self.losses("--checkpoint", "moved", "--resume", pp=2), first=15)

    def test_degrees_that_do_not_fit_are_named(self):
        self.assert_refused("use weft run -n 4", "--dp", "2", "--ep", "2")
        self.assert_refused("--dp must be above 0", "--dp", "0")
        self.assert_refused("--top-k 9 is more than --experts 8", "--top-k", "9")
        for words, arguments in [
            ("the degrees multiply to 1, but the rank count is 2", []),
            ("--pp 2 is more than --layers 1", ["--pp", "2", "--layers", "1"]),
            ("--ep 2 does not divide --experts 3", ["--ep", "2", "--experts", "3"]),
            ("--tp 2 does not divide --heads 3", ["--tp", "2", "--heads", "3"]),
            ("does not divide --batch 3", ["--dp", "2", "--batch", "3"]),
        ]:
            self.assert_refused(words, *arguments, ranks=2)

    def test_a_checkpoint_that_does_not_fit_is_named(self):
        self.assert_refused("trained with --experts 4, not 2", "--resume", "--checkpoint=alone", "--experts=2", status=1)
        self.assert_refused("must name a folder", "--checkpoint", "text.txt")


if __name__ == "__main__":
    WEFT = os.path.abspath(sys.argv.pop(1))
    unittest.main()
