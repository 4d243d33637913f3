#!/usr/bin/env python3
"""Runs each benchmark at its GPU size on the dry doubles: NVRTC compiles every kernel, and every call is checked, but nothing is
computed. Takes the program's path."""

import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))
ROOT = Path(__file__).resolve().parents[2]


class Benchmarks(unittest.TestCase):
    def test_every_kernel_compiles_and_launches(self):
        scripts = [script for script in sorted(ROOT.glob("bench/*.dsl")) if script.stem != "interpreter"]
        self.assertGreaterEqual(len(scripts), 11)
        for script in scripts:
            for architecture in ("80", "90"):
                with self.subTest(script.name, architecture=architecture):
                    self.run_dry(script, architecture)

    def run_dry(self, script, architecture):
        ranks = re.match(r"# ranks: (\d+)", script.read_text())
        # With the GPU as the default device, the host does not spend seconds on weights that nothing reads.
        command = [WEFT, "run", "--device", "cuda", *(["-n", ranks[1]] if ranks else []), script, "--cuda"]
        environment = os.environ | {
            "WEFT_PATH": f"{ROOT}/bench/lib:{ROOT}/tests/conformance",
            "WEFT_DOUBLE_DRY": "1",
            "WEFT_DOUBLE_ARCHITECTURE": architecture,
        }
        done = subprocess.run(command, env=environment, text=True, capture_output=True, timeout=900)
        if script.stem == "ep_train":
            # Its splits come from data, which a dry run lacks. So its first graph is compiled whole, and stops at their check.
            self.assertRegex(done.stderr, r"a check on a tensor's data failed at \S*models.dsl")
        else:
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertIn('"step"', done.stdout)


if __name__ == "__main__":
    unittest.main()
