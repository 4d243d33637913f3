"""Runs scripts in a folder of their own. Importing it takes the program's path from the command line."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))
HERE = Path(__file__).resolve().parent


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


class ScriptTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scripts = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.variables = {}

    def start(self, source, *arguments, flags=("--threads", "2"), limits=None, wrapper=()):
        """`source` is a script's path or contents. `limits` maps resources to their caps."""

        def apply_limits():
            for kind, cap in (limits or {}).items():
                resource.setrlimit(kind, (cap, cap))

        script = source
        if not isinstance(source, Path):
            script = Path(tempfile.mkdtemp(dir=self.scripts)) / "main.dsl"
            script.write_bytes(source if isinstance(source, bytes) else source.encode())
        child = subprocess.Popen(
            [*wrapper, WEFT, "run", *flags, script, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=apply_limits,
        )
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def finish(self, child, status=0):
        """What it printed, or for a failure its errors."""
        out, errors = child.communicate(timeout=600)
        self.assertEqual(child.returncode, status, out + errors)
        return errors if status else out

    def run_script(self, source, *arguments, status=0, **options):
        return self.finish(self.start(source, *arguments, **options), status)

    def names_in(self, below="."):
        return sorted(path.name for path in (self.folder / below).iterdir())


# Permissions bind root only without this capability.
AS_ORDINARY_USER = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override") if os.geteuid() == 0 else ()
