#!/usr/bin/env python3
"""Types at the prompt through a pseudo-terminal, on one rank and on two. Takes the program's path."""

import os
import re
import shutil
import signal
import sys
import tempfile
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
from terminal import Terminal, is_alive, paste, wait_until_gone  # noqa: E402

WEFT = os.path.abspath(sys.argv.pop(1))
UP, LEFT, HOME, DELETE = "\x1b[A", "\x1b[D", "\x01", "\x1b[3~"
CTRL_C, CTRL_D, CTRL_R, CTRL_U, CTRL_W = "\x03", "\x04", "\x12", "\x15", "\x17"


class PromptCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *words, **variables):
        kept = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "WEFT_HISTORY", "EDITRC")}
        settings = {"HOME": str(self.folder), "TERM": "xterm", "LC_ALL": "C"}
        terminal = Terminal([WEFT, *words], self.folder, kept | settings | variables)
        self.addCleanup(terminal.close)
        self.assertRegex(terminal.until(), r"^Weft \d.*\n$")
        return terminal


class OneRank(PromptCase):
    def test_values_and_leaving(self):
        for keys, status in [(CTRL_D, 0), ("exit()\r", 0), ("quit(3)\r", 3)]:
            terminal = self.start()
            self.assertEqual([terminal.enter(line) for line in ("6 * 7", "None", "", "_ + 1")], ["42\n", "", "", "43\n"])
            self.assertIn("Ctrl-D", terminal.enter("exit"))
            terminal.send(keys)
            self.assertEqual(terminal.exit_status(), status)

    def test_editing(self):
        terminal = self.start()
        self.assertEqual(terminal.enter(f"x1 + 3{LEFT}2{HOME}{DELETE}"), "24\n")
        self.assertEqual(terminal.enter(f"junk{CTRL_U}5 + junk{CTRL_W}1"), "6\n")
        self.assertEqual(terminal.enter(f"'é中x\x7f😀'{LEFT}{LEFT}ü"), "'é中ü😀'\n")
        terminal.send("7 *")
        terminal.expect(r"7 \*")
        terminal.resize(60)
        terminal.expect(r">>> 7 \*")
        self.assertEqual(terminal.enter(" 2"), "14\n")

    def test_history(self):
        shutil.copy(Path(__file__).with_name("history_version_1"), self.folder / ".weft_history")
        terminal = self.start()
        self.assertEqual([terminal.enter(UP * 2), terminal.enter(UP * 2)], ["", "'ééé'\n"])
        terminal.enter("1000 + 1")
        terminal.enter("2")
        terminal.process.kill()
        terminal = self.start()
        terminal.send(f"{CTRL_R}1000\r")
        terminal.expect("1001\n>>> ")
        self.assertEqual(self.start(WEFT_HISTORY="/nowhere/history").enter("1"), "1\n")
        self.start(WEFT_HISTORY="own").enter("'secret'")
        self.assertEqual((self.folder / "own").read_text(), "# Weft history, version 1\n'secret'\n")
        self.assertEqual((self.folder / "own").stat().st_mode & 0o077, 0)

    def test_typed_blocks(self):
        terminal = self.start()
        self.assertEqual(terminal.enter_block("for i in range(2):", "\tif i: 'odd'", "    else: i"), "0\n'odd'\n")
        self.assertEqual(terminal.enter_block("def f(a,", "", "  *,", "  b=2):", "  return '''", "", "\t'''"), "")
        self.assertEqual(terminal.enter("f(1)"), "'\\n\\n\\t'\n")
        terminal.enter("def g():", "... ")
        self.assertIn("SyntaxError", terminal.enter("    return 1 +"))
        self.assertIn("SyntaxError", terminal.enter("def g(:"))

    def test_pasted_blocks(self):
        source = "def f(x):\n\ty = x + 1\n\n\treturn y, 'a\tb'\nclass A:\n    n = 2\n\n\n    m = 3\n\nprint(f(A.m))\n"
        for keys in (paste(source), source.replace("\n", "\r"), source):
            terminal = self.start()
            terminal.send(keys)
            self.assertNotIn("Error", terminal.expect(re.escape("\n(4, 'a\\tb')\n>>> ")))
        terminal.send(paste("name = input('who? ')\nname + CTRL\x15"))
        terminal.expect(r"\nwho\? ")
        terminal.send("you\r")
        terminal.expect("name . CTRL")
        self.assertEqual(terminal.enter("\x7f" * 4 + "'!'"), "'you!'\n")

    def test_completion(self):
        (self.folder / "noisy_module.dsl").write_text("print('imported')")
        terminal = self.start()
        terminal.enter("import we\t, weft.nn.func\t as F")
        terminal.enter("from torch.n\t import Linea\t")
        terminal.enter("größe = Linear(2, 3)")
        self.assertEqual(terminal.enter("grö\t.wei\t.shap\t.coun\t(3), F.cross_en\t.__nam\t"), "(1, 'cross_entropy')\n")
        self.assertEqual(terminal.enter("'prin\t'"), "'prin\\t'\n")
        terminal.send("weft.zero\t")
        self.assertEqual(terminal.expect(">>> weft.zero").split()[1:4], ["zero_", "zeros", "zeros_like"])
        terminal.enter(CTRL_U)
        terminal.enter_block("class A:", " @property", " def loud(self): print('ran')", " def __dir__(self): print('ran')")
        terminal.enter("a = A()")
        for keys, shown in [("a.lo\t.x\t;", "a.loud.x;"), ("from noisy_m\t import x\t;", "from noisy_module import x;")]:
            terminal.send(keys)
            self.assertEqual(terminal.expect(";"), shown)
            terminal.enter(CTRL_U)

    def test_colour(self):
        for variables, is_coloured in [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]:
            terminal = self.start(**variables)
            self.assertIn("    1 + 1 // 0\n        ^^^^^^\nZeroDivisionError", terminal.enter("1 + 1 // 0"))
            self.assertEqual(bool(re.search(rb"\x1b\[[0-9;]+mZeroDivisionError", terminal.received)), is_coloured)
            self.assertEqual(bool(re.search(rb"\x1b\[[0-9;]*m", terminal.received)), is_coloured)
        self.assertNotIn(b"\x1b", terminal.received)

    def test_bytes_that_are_not_utf8(self):
        terminal = self.start()
        self.assertIn("0xff is not valid UTF-8", terminal.enter(b"'a\xffb'"))
        self.assertEqual(terminal.enter("1"), "1\n")

    def test_ctrl_c_discards_what_is_typed(self):
        terminal = self.start()
        terminal.enter("n = 1")
        terminal.enter("if True:", "... ")
        terminal.send("  n = 2")
        terminal.expect("n = 2")
        terminal.send(CTRL_C)
        self.assertEqual(terminal.until(), "\nKeyboardInterrupt\n")
        self.assertEqual(terminal.enter("n"), "1\n")

    def interrupt(self, terminal, source):
        terminal.send(paste(source + "\n\n"))
        terminal.expect("\nRUNNING\n")
        terminal.send(CTRL_C)
        self.assertTrue(terminal.until().endswith("KeyboardInterrupt\n"))

    def test_ctrl_c_keeps_the_state(self):
        terminal = self.start()
        terminal.enter("import weft, time; x = weft.ones(2); go = lambda: print('running'.upper()); depth = 0")
        terminal.enter_block("class C:", " def __enter__(s): s.n = 1", " def __exit__(s, *a): s.n = 0")
        terminal.enter("c = C(); c.n = 0")
        terminal.enter_block("def spin(x):", " x += 1", " go()", " while True: pass")
        state = "c.n, weft.is_grad_enabled(), weft.is_compiling(), weft.get_default_device().type"
        busy = "go()\nwhile True:\n  with c, weft.no_grad(), weft.device('meta'): pass".replace("\n", "\n ")
        for source in ["with c, weft.no_grad(): go(); time.sleep(999)", "go(); input()", "weft.compile(spin)(x)"]:
            self.interrupt(terminal, source if source.startswith("with") else "if 1: " + source)
            self.assertEqual(terminal.enter(state), "(0, True, False, 'cpu')\n")
        for _ in range(20):
            self.interrupt(terminal, "if 1:\n " + busy)
            self.assertEqual(terminal.enter(state), "(0, True, False, 'cpu')\n")
        self.assertEqual(terminal.enter("weft.compile(lambda t: t * 2)(x)"), "tensor([4., 4.])\n")


class TwoRanks(PromptCase):
    def setUp(self):
        super().setUp()
        self.terminal = self.start("-n", "2")
        self.enter = self.terminal.enter
        self.enter("import os, time, weft; from weft.collectives import *; rank = weft.distributed.get_rank()")
        self.enter("x = weft.ones(1) + rank")
        self.processes = [int(line.split()[-1]) for line in self.enter("os.getpid()").splitlines()]
        while (parent := self.parent_of(self.processes[-1])) != self.terminal.process.pid:
            self.processes.append(parent)

    def parent_of(self, process):
        return int(Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2].split()[1])

    def assert_in_step(self):
        self.assertEqual(self.enter("all_reduce(x).item()"), "[rank 0] 3.0\n[rank 1] 3.0\n")

    def test_a_whole_conversation(self):
        self.assertEqual(self.enter(f"all_gat\t(x).tolist()[ran]{LEFT}k"), "[rank 0] 1.0\n[rank 1] 2.0\n")
        self.assertEqual(self.enter(UP + " * 2"), "[rank 0] 2.0\n[rank 1] 4.0\n")
        shown = self.enter("all_reduce(x * (1 // (1 - rank))).item()")
        self.assertRegex(shown, r"(?s)\[rank 0\] [\w.]*DistError: rank 1 finished the statement.*\[rank 1\] ZeroDivisionError")
        self.assert_in_step()
        self.terminal.send("junk")
        self.terminal.expect("junk")
        self.terminal.send(CTRL_C)
        self.terminal.until()
        self.assert_in_step()
        self.terminal.send(CTRL_D)
        self.assertEqual(self.terminal.exit_status(), 0)
        self.assertEqual(list(filter(is_alive, self.processes)), [])

    def test_ctrl_c(self):
        for line, stopped in [
            ("print('running'.upper()); time.sleep(999 * rank); all_reduce(x).item()", 2),
            ("rank and (print('running'.upper()), time.sleep(999))", 1),
        ]:
            self.terminal.send(line + "\r")
            self.terminal.expect(r"\[rank 1\] RUNNING")
            self.terminal.send(CTRL_C)
            self.assertEqual(len(re.findall(r"\] (KeyboardInterrupt|[\w.]*DistError)", self.terminal.until())), stopped)
            self.assert_in_step()

    def test_a_rank_that_dies(self):
        os.kill(self.processes[1], signal.SIGKILL)
        self.terminal.expect("rank 1 was killed")
        self.terminal.send("1\r")
        self.assertEqual(self.terminal.exit_status(), 137)
        self.assertEqual(list(filter(is_alive, self.processes)), [])

    def test_a_prompt_that_is_killed(self):
        self.terminal.send("print('running'.upper()); time.sleep(999)\r")
        self.terminal.expect("RUNNING")
        self.terminal.process.kill()
        wait_until_gone(self.processes)


unittest.main()
