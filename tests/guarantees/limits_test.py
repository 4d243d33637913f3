#!/usr/bin/env python3
"""What is too deep or too large is an error, under caps on memory and CPU time. Takes the program's path."""

import resource
import unittest
from pathlib import Path

from scripting import HERE, ScriptTest

CAPS = {resource.RLIMIT_AS: 4 << 30, resource.RLIMIT_CPU: 60, resource.RLIMIT_STACK: 8 << 20}

NESTINGS = {
    "brackets": lambda n: "(" * n + "1" + ")" * n,
    "lists": lambda n: "[" * n + "]" * n,
    "calls": lambda n: "abs(" * n + "1" + ")" * n,
    "signs": lambda n: "-" * n + "1",
    "negations": lambda n: "not " * n + "1",
    "powers": lambda n: "1" + " ** 1" * n,
    "lambdas": lambda n: "lambda: " * n + "1",
    "conditionals": lambda n: "1 if 0 else " * n + "1",
    "targets": lambda n: "x = []\nx.append(x)\n" + "[" * n + "a" + "]" * n + " = x",
    "comprehensions": lambda n: "[1 " + "for a in [1] " * n + "]",
    "managers": lambda n: "from contextlib import nullcontext as c\nwith c()" + ", c()" * n + ": pass",
    "sums": lambda n: "a = 1\na" + " + a" * n,
    "attributes": lambda n: "(1)" + ".real" * n,
    "subscripts": lambda n: "'a'" + "[0]" * n,
    "comparisons": lambda n: "a = 1\na" + " == a" * n,
    "conjunctions": lambda n: "a = 1\na" + " and a" * n,
    "branches": lambda n: "a = 0\nif a: pass\n" + "elif a: pass\n" * n,
    "decorators": lambda n: "d = lambda f: f\n" + "@d\n" * n + "def f(): pass",
    "blocks": lambda n: "".join(" " * i + "if 1:\n" for i in range(min(n, 2000))) + " " * 2000 + "pass",
}


class Limits(ScriptTest):
    def test_deep_values(self):
        self.run_script(HERE / "deep_values.dsl", limits=CAPS)

    def test_deep_arithmetic_in_a_trace(self):
        self.run_script(HERE / "deep_numbers.dsl", limits=CAPS)

    def test_deep_source_runs_or_is_a_syntax_error(self):
        for name, source in NESTINGS.items():
            with self.subTest(name):
                self.run_script(source(20))
                child = self.start(source(100_000), limits=CAPS)
                errors = child.communicate()[1]
                self.assertRegex(f"{child.returncode} {errors[-200:]}", r"^0 $|^1 (?s:.*)(Syntax|Indentation)Error")

    def test_the_size_of_a_source(self):
        self.assertEqual(self.run_script("#" * ((16 << 20) - 9) + "\nprint(1)"), "1\n")
        self.assertIn("16 MiB", self.run_script("#" * (16 << 20) + "\n", status=1))
        self.assertIn("16 MiB", self.run_script(Path("/dev/zero"), status=1, limits=CAPS))

    def test_memory_that_runs_out_bit_by_bit(self):
        source = "chain = None\nwhile True: chain = [chain, 'x' * 500 + str(id(chain))]"
        for mebibytes in (500, 550, 600):
            self.assertIn("MemoryError", self.run_script(source, status=1, limits={resource.RLIMIT_AS: mebibytes << 20}))

    def test_a_tape_of_a_million_ops(self):
        source = """
import weft
x = weft.ones((), requires_grad=True)
y = x
for _ in range(1_000_000):
    y = -y
y.backward(retain_graph=True)
del y
print(x.grad.item())
"""
        self.assertEqual(self.run_script(source, limits=CAPS), "1.0\n")


unittest.main()
