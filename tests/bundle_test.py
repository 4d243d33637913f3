#!/usr/bin/env python3
"""Tests that what scripts/bundle packs runs elsewhere by itself. Takes the program's path and the doubles' folder."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEFT = os.path.abspath(sys.argv.pop(1))
DOUBLES = os.path.abspath(sys.argv.pop(1))
# Every rank lists the code that it and mpirun have mapped.
MAPS = """\
import os, weft.distributed as dist
dist.barrier()
with open("/proc/self/stat") as stat:
    parent = stat.read().rpartition(")")[2].split()[1]
for process in ("self", parent):
    with open(f"/proc/{process}/maps") as maps:
        for line in maps.read().splitlines():
            if " r-xp " in line and "/" in line:
                print(line[line.index("/") :])
dist.barrier()
"""
# Stands in for compute-sanitizer.
SANITIZER = """\
#!/bin/sh
while [ "${1#--}" != "$1" ]; do
  case $1 in --log-file=*) log=${1#*=} ;; --error-exitcode=*) status=${1#*=} ;; esac
  shift
done
"$@" || exit
echo "ERROR SUMMARY: $ERRORS errors with caching $WEFT_CUDA_CACHING" >"$log"
[ "$ERRORS" = 0 ] || exit "$status"
"""


class Bundle(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(suffix=" with spaces"))).resolve()
        packed = cls.folder / "packed.tar.xz"
        subprocess.run([ROOT / "scripts" / "bundle", "--weft", WEFT, "--level", "0", "--out", packed], check=True)
        subprocess.run(["tar", "-xf", packed, "-C", cls.folder], check=True)
        cls.top = cls.folder / "weft-cuda"

    def on_gpu(self, *arguments, **variables):
        command = [self.top / "scripts" / "on_gpu", *arguments]
        return subprocess.run(command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True)

    def test_ranks_load_nothing_from_outside_but_glibc(self):
        (self.folder / "maps.dsl").write_text(MAPS)
        command = [self.top / "bin" / "weft", "run", "-n", "2", "maps.dsl"]
        files = set(subprocess.check_output(command, cwd=self.folder, text=True).splitlines())
        self.assertLessEqual({f"{self.top}/libexec/mpirun", f"{self.top}/lib/libmpi.so.40"}, files)
        outside = {Path(file).name for file in files if not file.startswith(f"{self.top}/")}
        self.assertEqual({name for name in outside if not re.match(r"(ld-linux-x86-64|libc|libm|libmvec)\.so", name)}, set())

    def test_the_parts_hold_every_case_and_workload(self):
        listed = set(self.on_gpu("--list").stdout.split())
        for folder in ("tests/conformance/tensor", "tests/conformance/parallel", "tests/conformance/faults", "bench"):
            self.assertLessEqual({script.stem for script in (ROOT / folder).glob("*.dsl")}, listed)

    def test_a_part_that_runs_out_of_time_fails(self):
        result = self.on_gpu("--minutes", "0", "--only", "^basics$", "autograd")
        self.assertEqual(result.returncode, 1)
        self.assertIn("NOT REACHED autograd/basics.dsl", result.stdout)

    def test_parts_run_on_one_gpu(self):
        parts = ["--only", "one_rank$|mismatched_size", "nccl", "faults"]
        result = self.on_gpu(*parts, LD_LIBRARY_PATH=DOUBLES, CUDA_VISIBLE_DEVICES="0")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn("nccl: passed\nfaults: passed", result.stdout)

    def test_the_sanitizer_gets_no_cache_and_has_the_last_word(self):
        tool = self.folder / "tools" / "compute-sanitizer"
        tool.parent.mkdir()
        tool.write_text(SANITIZER)
        tool.chmod(0o755)
        variables = {"LD_LIBRARY_PATH": DOUBLES, "PATH": f"{tool.parent}:{os.environ['PATH']}"}
        clean, faulty = [self.on_gpu("--only", "^aliasing$", "sanitizer-compile", ERRORS=count, **variables) for count in "02"]
        self.assertEqual((clean.returncode, faulty.returncode), (0, 1), clean.stdout)
        self.assertIn("ERROR SUMMARY: 2 errors with caching 0", faulty.stdout)


if __name__ == "__main__":
    unittest.main()
