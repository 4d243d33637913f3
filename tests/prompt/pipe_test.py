#!/usr/bin/env python3
"""Gives the prompt its input through a pipe, on one rank and on several. Takes the program's path."""

import os
import re
import subprocess
import sys
import textwrap
import unittest

WEFT = os.path.abspath(sys.argv.pop(1))
PATIENCE = 60
DEVICE = os.environ.get("WEFT_TEST_DEVICE", "cpu")
ON_RANKS = """\
import sys, time, weft, weft.distributed as dist
from weft.collectives import *
rank = dist.get_rank(); x = weft.ones(1)
"""


def converse(source, *words):
    source = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
    done = subprocess.run([WEFT, *words, "--device", DEVICE], input=source, capture_output=True, timeout=PATIENCE)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def classes_in(errors):
    return re.findall(r"^((?:\[rank \d\] )?)[\w.]*?(\w+Error):", errors, re.MULTILINE)


class OneRank(unittest.TestCase):
    def check(self, source, output):
        self.assertEqual(converse(source), (0, output, ""))

    def test_values(self):
        self.check("", "")
        self.check("'a'; None; 2\n_ * 3\nx = 5\n_\n__name__", "'a'\n2\n6\n6\n'__main__'\n")
        self.check(b"\xef\xbb\xbfif 1:\r\n\t'\xc3\xa9'\r\n\r\n\t2 + \\\r\n 3\r\n", "'é'\n5\n")
        self.assertEqual(converse("1\nexit(4)\n2", "repl", "--eager"), (4, "1\n", ""))
        self.assertEqual(converse("exit('why')"), (1, "", "why\n"))

    def test_blocks(self):
        source = """
            # a comment
            def twice(f):
                'not shown'

            # nor this
                return lambda: 2 * f()
            @twice

            def one(): return 1
            try:
                one()

            except ValueError: pass

            else:
                f"{'(' + "#":#>4}{{", '''
            )'''
            elsewhere = {1:

                2}
            with (open('/dev/null') as a,
                  open('/dev/null') as b):
                elsewhere
            for i in range(2):
                i"""
        self.check(source, "2\n('##(#{', '\\n)')\n{1: 2}\n0\n1\n")

    def test_input_reads_the_next_line(self):
        self.check("name = input()\nAda\nname", "'Ada'\n")

    def test_no_error_ends_it(self):
        mistakes = {
            b"1 +": "SyntaxError",
            b"def f(:": "SyntaxError",
            b"print('open": "SyntaxError",
            b"(1]": "SyntaxError",
            b"'\xff'": "SyntaxError",
            b"\0": "SyntaxError",
            b"(" * 300: "SyntaxError",
            b"return": "SyntaxError",
            b"if 1:\n  1 +\n  print('not a statement')": "SyntaxError",
            b"  1": "IndentationError",
            b"if 1:": "IndentationError",
            b"f = lambda: f(); f()": "RecursionError",
            b"class A:\n  __repr__ = lambda self: 1 / 0\nA()": "ZeroDivisionError",
            b"raise BrokenPipeError(1)": "BrokenPipeError",
        }
        status, output, errors = converse(b"\n'alive'\n".join([*mistakes, b"[1,"]))
        self.assertEqual((status, output), (0, "'alive'\n" * len(mistakes)))
        self.assertEqual([name for _, name in classes_in(errors)], [*mistakes.values(), "SyntaxError"])

    def test_a_traceback_shows_earlier_input(self):
        wanted = """Traceback (most recent call last):
<input-2>:1:5 in <module>
    1 + f(0)
        ^^^^
<input-1>:2:12 in f
    return 1 // n
           ^^^^^^
ZeroDivisionError: integer division or modulo by zero
"""
        self.assertEqual(converse("def f(n):\n    return 1 // n\n1 + f(0)\n"), (0, "", wanted))

    def test_redefinitions_are_traced_again(self):
        source = """
            import weft
            def helper(x): return x + 1
            @weft.compile(fullgraph=True)
            def f(x): return helper(x) * 2
            x = weft.ones(())
            f(x).item(), f(x).item(), weft.stats(f).compiles
            def helper(x): return x + 2
            f(x).item(), weft.stats(f).compiles
            @weft.compile(fullgraph=True)
            def f(x): return helper(x) * 3
            f(x).item()
            """
        self.check(source, "(4.0, 4.0, 1)\n(6.0, 2)\n9.0\n")

    def test_help(self):
        source = "import weft\ndef f(a, b=1):\n  'Adds.'\nhelp(f); help(weft.ones(1).add_); help(len); help(weft.Tensor.ndim)"
        wanted = "f(a, b=1)\n    Adds.\nadd_(other, *, alpha=1)\n    `input + alpha * other`. Works in place.\n"
        self.check(source, wanted + "len(object, /)\n    The number of items.\nndim\n    The number of dimensions.\n")

    def test_help_gives_a_method_its_public_name(self):
        self.assertRegex(converse("import weft\nhelp(weft.ones(1).backward)")[1], r"^backward\(gradient=None")

    def test_help_describes_every_op(self):
        _, output, errors = converse("import weft\nhelp(weft); help(weft.Tensor); help(weft.nn.functional)")
        self.assertEqual((errors, re.findall(r"^    (\w+)\(.*\n(?!     )", output, re.MULTILINE)), ("", []))
        self.assertGreater(output.count("\n"), 1000)

    def test_each_answer_comes_before_more_input(self):
        with subprocess.Popen([WEFT], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
            for question, answer in [(b"1\n", b"1\n"), (b"if 1:\n  2\n\n", b"2\n")]:
                child.stdin.write(question)
                self.assertEqual(child.stdout.readline(), answer)
            child.stdout.close()
            child.stdin.write(b"3\n")
            self.assertEqual(child.wait(PATIENCE), 1)


class Ranks(unittest.TestCase):
    def test_output_is_labelled_and_in_order(self):
        # Rank 1 prints first.
        source = "_ = dist.recv(x, 1) if rank == 0 else (print('b', end=''), dist.send(x, 0)); print('a\\n', rank)\n"
        status, output, errors = converse(ON_RANKS + source + "1 +\nexit(rank * 5)\n1", "-n", "2")
        self.assertEqual((status, output), (5, "[rank 0] a\n[rank 0]  0\n[rank 1] ba\n[rank 1]  1\n"))
        self.assertEqual(classes_in(errors), [("", "SyntaxError")])

    def test_the_ranks_fall_into_step_again(self):
        faults = {
            "if rank == 1: y = all_reduce(x)": [1],
            "if rank: y = [all_reduce(x) for _ in range(rank)]; y[-1].item()": [1, 2],
            "all_reduce(weft.ones(rank + 1)).sum().item()": [0, 1, 2],
            "if rank == 2: dist.recv(x, 0)": [2],
            "if rank == 0: weft.compile(lambda t: all_reduce(t) + 1)(x)": [0],
            "if rank == 0: group = dist.new_group([0, 1, 2])": [],
            "if rank == 0: dist.send(x * 1, 2)\nif rank == 2: _ = dist.recv(x, 0)": [],
        }
        check = "\nall_reduce(x, group=dist.new_group([0, 1, 2])).item() + all_reduce(x).item()\n"
        status, output, errors = converse(ON_RANKS + check.join([*faults, ""]), "repl", "-n", "3")
        self.assertEqual((status, output), (0, "[rank 0] 6.0\n[rank 1] 6.0\n[rank 2] 6.0\n" * len(faults)), errors)
        self.assertEqual(classes_in(errors), [(f"[rank {rank}] ", "DistError") for ranks in faults.values() for rank in ranks])

    def test_much_output(self):
        status, output, _ = converse("for i in range(20000): print(i, 'x' * 50)", "-n", "2")
        for rank in (0, 1):
            self.assertEqual(re.findall(rf"(?m)^\[rank {rank}\] (\d+) x{{50}}$", output), list(map(str, range(20000))))
        self.assertEqual(status, 0)


unittest.main()
