#!/usr/bin/env python3
"""A save that is killed or finds no room. tests/ranks/checkpoint_test.py kills sharded ones. Takes the program's path."""

import os
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from scripting import AS_ORDINARY_USER, ScriptTest, wait_until

SAVE = "import sys, weft\nweft.save({'w': weft.full((int(sys.argv[1]),), 7.0)}, sys.argv[2])"
LOAD = "import weft\nw = weft.load('model')['w']\nprint(w.numel(), w.min().item(), w.max().item())"
SHARDED = """
import sys, weft
from weft.distributed import checkpoint

turn, count, letters = map(int, sys.argv[1:])
rank = weft.distributed.get_rank()
try:
    state = {f"w{rank}": weft.full((count if rank else 1,), turn), "note": "x" * letters}
    checkpoint.save(state, checkpoint_id="run")
except checkpoint.CheckpointException as error:
    print("failed" if "too large" in str(error) else error)
state = {"w0": weft.tensor([0])}
checkpoint.load(state, checkpoint_id="run")
print(state["w0"].item())
"""


class Saves(ScriptTest):
    def has_written_here(self, child):
        for link in Path(f"/proc/{child.pid}/fd").iterdir():
            try:
                if os.readlink(link).startswith(str(self.folder)) and link.stat().st_size > 0:
                    return True
            except OSError:
                pass
        return False

    def test_a_kill(self):
        self.run_script(SAVE, 3, "model")
        child = self.start(SAVE, 50_000_000, "model")
        wait_until(lambda: self.has_written_here(child))
        child.kill()
        self.assertEqual(child.wait(), -signal.SIGKILL)
        self.assertEqual(self.run_script(LOAD), "3 7.0 7.0\n")
        try:
            os.close(os.open(self.folder, os.O_TMPFILE | os.O_WRONLY))
        except OSError:
            self.skipTest("drafts have names on this file system")
        self.assertEqual(self.names_in(), ["model"])

    @unittest.skipIf("WEFT_TEST_SANITIZED" in os.environ, "LeakSanitizer needs /proc")
    def test_drafts_that_need_a_name(self):
        """As on NFS. Here the cause is a private mount over /proc."""
        wrapper = ("unshare", "-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh")
        if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
            self.skipTest("this system allows no private mounts")
        self.run_script(SAVE, 3, "model", wrapper=wrapper)
        self.run_script(SAVE, 10_000, "model", status=1, wrapper=wrapper, limits={resource.RLIMIT_FSIZE: 4096})
        self.assertEqual(self.names_in(), ["model"])
        child = self.start(SAVE, 50_000_000, "model", wrapper=wrapper)
        wait_until(lambda: len(self.names_in()) == 2)
        child.kill()
        child.wait()
        self.assertEqual(self.names_in(), [f".weft-{child.pid}-0.tmp", "model"])
        self.assertEqual(self.run_script(LOAD), "3 7.0 7.0\n")

    def test_named_drafts_go_once_they_are_old(self):
        for name in (".weft-1-0.tmp", ".weft-2-0.tmp", "mine.tmp"):
            (self.folder / name).touch()
        for name in (".weft-1-0.tmp", "mine.tmp"):
            os.utime(self.folder / name, (0, 0))
        self.run_script(SAVE, 3, "model")
        self.assertEqual(self.names_in(), [".weft-2-0.tmp", "mine.tmp", "model"])

    def test_no_room(self):
        self.run_script(SAVE, 3, "model")
        errors = self.run_script(SAVE, 10_000, "model", status=1, limits={resource.RLIMIT_FSIZE: 4096})
        self.assertIn("OSError: [Errno 27] File too large: 'model'", errors)
        self.assertEqual((self.run_script(LOAD), self.names_in()), ("3 7.0 7.0\n", ["model"]))

    def test_lost_output_is_an_error(self):
        for source in ("weft.save(1, '/dev/full')", "open('/dev/full', 'w').write('x')", "f = open('/dev/full', 'w')"):
            errors = self.run_script(f"import weft\nf = None\n{source}\nif f: f.write('x')", status=1)
            self.assertIn("No space left", errors, source)

    def test_a_protected_file_stays(self):
        self.run_script(SAVE, 3, "model")
        (self.folder / "model").chmod(0o444)
        self.assertIn("PermissionError", self.run_script(SAVE, 4, "model", status=1, wrapper=AS_ORDINARY_USER))
        self.assertEqual(self.run_script(LOAD), "3 7.0 7.0\n")

    def test_links_and_permissions_stay(self):
        (self.folder / "latest").symlink_to("model")
        self.run_script(SAVE, 3, "latest")
        (self.folder / "model").chmod(0o640)
        self.run_script(SAVE, 4, "latest")
        self.assertEqual((self.run_script(LOAD), (self.folder / "model").stat().st_mode & 0o777), ("4 7.0 7.0\n", 0o640))

    def test_a_mapped_file_may_be_saved_over(self):
        self.run_script(SAVE, 1_000_000, "model")
        source = "import weft\nw = weft.load('model')['w']\nweft.save({'w': w[:2] + 1}, 'model')\nprint(w[-1].item())"
        self.assertEqual((self.run_script(source), self.run_script(LOAD)), ("7.0\n", "2 8.0 8.0\n"))

    def test_a_mapped_file_may_be_written_over(self):
        self.run_script(SAVE, 1_000_000, "model")
        self.run_script("import weft\ns = weft.load('model')\ns['w'][0] = 1\nwith open('model', 'wb') as f: weft.save(s, f)")
        self.assertEqual(self.run_script(LOAD), "1000000 1.0 7.0\n")

    def test_a_mapped_file_that_another_program_cuts(self):
        self.run_script(SAVE, 1_000_000, "model")
        child = self.start("import weft\nw = weft.load('model')['w']\nprint(flush=True)\nwhile True: w.sum()")
        child.stdout.readline()
        os.truncate(self.folder / "model", 0)
        self.assertIn("a mapped file was cut short", self.finish(child, -signal.SIGBUS))

    def test_closed_output_stays_out_of_files(self):
        source = "import sys\nf = open('file', 'w')\nprint(1, flush=True)\nprint(2, file=sys.stderr)\nf.write('mine')"
        self.run_script(source, wrapper=("sh", "-c", 'exec "$@" >&- 2>&-', "sh"))
        self.assertEqual((self.folder / "file").read_text(), "mine")

    def test_no_room_for_a_shard_or_the_index(self):
        # The cap leaves room for MPI's own files.
        options = {"flags": ("-n", "2"), "limits": {resource.RLIMIT_FSIZE: 20_000_000}}
        self.run_script(SHARDED, 1, 1, 1, **options)
        before = self.names_in("run")
        self.assertEqual(sorted(self.run_script(SHARDED, 2, 3_000_000, 1, **options).split()), ["1", "1", "failed", "failed"])
        self.assertEqual(self.names_in("run"), before)
        self.assertEqual(self.run_script(SHARDED, 3, 1, 5000, limits={resource.RLIMIT_FSIZE: 4096}), "failed\n1\n")
        self.assertEqual(self.names_in("run"), before)


unittest.main()
