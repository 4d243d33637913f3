#!/usr/bin/env python3
"""Tests what only a whole process shows: exit statuses, tracebacks, signals and pipes. Takes the program's path."""

import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))


class Command(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, source, words=("main.dsl",), **variables):
        (self.folder / "main.dsl").write_bytes(source if isinstance(source, bytes) else source.encode())
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        child = subprocess.Popen([WEFT, *words], cwd=self.folder, env=os.environ | variables, text=True, **pipes)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def finish(self, source, words=("main.dsl",), **variables):
        child = self.start(source, words, **variables)
        out, errors = child.communicate(timeout=60)
        return child.returncode, out, errors

    def test_exit_statuses(self):
        for argument, status, errors in [("", 0, ""), ("7", 7, ""), ("True", 1, ""), ("'why'", 1, "why\n")]:
            self.assertEqual(self.finish(f"import sys\nprint(1)\nsys.exit({argument})"), (status, "1\n", errors))

    def test_wrong_calls(self):
        calls = {
            "absent.dsl": "absent.dsl",
            "run": "FILE",
            "--odd main.dsl": "--odd",
            "--threads 0 main.dsl": "threads",
            "repl main.dsl": "no file",
            "explain": "FILE",
            "build main.dsl": "-o",
            "run --html page main.dsl": "--html",
            "run --profile= main.dsl": "--profile",
        }
        for line, named in (calls | {".": "directory"}).items():
            status, out, errors = self.finish("print(1)", line.split())
            self.assertEqual((status, out), (2, ""), line)
            self.assertIn(named, errors)

    def test_arguments_reach_the_script_as_written(self):
        words = ["main.dsl", "--threads", "-h", "--", "[a,b]", ""]
        outcome = self.finish("import sys\nprint(sys.argv)", ["run", "--threads", "1", "--eager", *words])
        self.assertEqual(outcome, (0, f"{words}\n", ""))

    def test_explain_says_when_its_option_went_to_the_script(self):
        status, out, errors = self.finish("import sys\nprint(sys.argv[1:])", ["explain", "main.dsl", "--html", "page"])
        self.assertEqual((status, out.splitlines()[0]), (0, "['--html', 'page']"))
        self.assertRegex(errors, "^weft: --html follows the file[^\n]*\n$")

    def test_the_import_path(self):
        (self.folder / "far").mkdir()
        for name in ("far/near.dsl", "far/only.py", "near.py"):
            (self.folder / name).write_text(f"print({name!r})")
        self.assertEqual(self.finish("import near, only", WEFT_PATH="none:far"), (0, "near.py\nfar/only.py\n", ""))

    def test_a_traceback(self):
        source = "\ufeffimport functools\r\ndef f(a, b):\r\n\treturn 'é' and a // b\r\nfunctools.reduce(f, [1, 0])"
        wanted = """Traceback (most recent call last):
main.dsl:4:1 in <module>
    functools.reduce(f, [1, 0])
    ^^^^^^^^^^^^^^^^^^^^^^^^^^^
  ... 1 frame in the standard library
main.dsl:3:17 in f
    return 'é' and a // b
                   ^^^^^^
ZeroDivisionError: integer division or modulo by zero
"""
        self.assertEqual(self.finish(source), (1, "", wanted))

    def test_long_tracebacks_are_cut(self):
        chain = (
            "for n in range(10**5):\n  e, e.__cause__ = ValueError(n), n and e or None\ne.add_note('note')\nraise e"
        )
        for source, ending in [("def f(): f()\nf()", "depth exceeded\n"), (chain, "ValueError: 99999\nnote\n")]:
            status, _, errors = self.finish(source)
            self.assertEqual(status, 1)
            self.assertTrue(errors.endswith(ending) and errors.count("\n") < 100, errors[-500:])

    def test_ctrl_c_ends_any_wait(self):
        for wait in (
            "while True: pass",
            "time.sleep(999)",
            "input()",
            "sum(range(2**62), 0.0)",
            "0.5 in range(2**62)",
        ):
            child = self.start(f"import time\ntry:\n  print(flush=True)\n  {wait}\nfinally:\n  print('cleanup')")
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(timeout=60), 130, wait)
            self.assertEqual(child.stdout.read(), "cleanup\n")
            self.assertTrue(child.stderr.read().endswith("KeyboardInterrupt\n"))

    def test_a_reader_that_leaves(self):
        child = self.start("while True: print('line')")
        child.stdout.close()
        self.assertEqual((child.wait(timeout=60), child.stderr.read()), (1, ""))


unittest.main()
