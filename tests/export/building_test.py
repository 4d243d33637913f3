#!/usr/bin/env python3
"""Tests which scripts `weft build` takes, and what it says of the others."""

import textwrap
import unittest

from harness import WEFT, Case, Model, tensor

START = """\
import weft
x = weft.ones(2)
log, table, count, state, label = [], {}, 0, None, "a"
kept, model = weft.ones(2), weft.nn.Linear(2, 2)
twin, adam = kept, weft.optim.Adam(model.parameters())
def f(x):
    global count, state, label, kept
"""

# The entry's body, which starts in line 8, the place that the error names, and words of the error.
REFUSED = [
    ("print(x)", "8:5", "GraphBreakError: print does input or output"),
    ("if x.sum() > 0: pass", "8:8", "this branch depends on a tensor's value"),
    ("count += 1\nif count % 2: pass", "9:8", "this branch depends on a number that an entry writes"),
    ("model.training = not model.training\nif model.training: pass", "9:8", "a number that an entry writes"),
    ("count += 1\nx = x * (count / 9 if count < 9 else 1)", "9:27", "hint: on numbers, use min, max or arithmetic"),
    ("count += 1\nweft.nn.functional.dropout(x, 1 / count)", "9:5", "a dropout probability depends on a number"),
    ("log.append(1)", "8:5", "log is a list that grows from 0 to 1 items"),
    ("table[len(table)] = x", "8:5", "table gains or moves a key"),
    ("model(x).sum().backward()\nadam.step()", "9:5", "run one step"),
    ("state = x if state is None else state + x", "8:5", "state changes from None to a Tensor"),
    ("label += 'b'", "8:5", "label changes from a str to another"),
    ("kept = weft.cat([kept, x])", "8:5", "kept changes from float32[2] on cpu to float32[4] on cpu"),
    ("twin.add_(1)\nkept = kept + x", "9:5", "share memory"),
    ("kept = model(kept)\nkept.sum().backward()", "8:5", "kept keeps the history of a gradient"),
    ("weft.set_grad_enabled(False)", "8:5", "is left changed"),
    ("x @ weft.ones(3)", "8:5", "RuntimeError"),
    ("return None", "10:1", "and f gives None"),
    ("return x, 1", "10:1", "a tuple that holds a value of type int"),
    ("return [x]", "10:1", "a value of type list"),
]


class Building(Case):
    def refusal(self, source, output="libout.so", status=1, **variables):
        """Also checks that an earlier build's files stay as they were, and that there is no other."""
        (self.folder / "main.dsl").write_text(source)
        for name in ("libout.so", "out.h"):
            (self.folder / name).write_text("earlier")
        before = set(self.folder.iterdir())
        done = self.attempt(WEFT, "build", "main.dsl", "-o", output, **variables)
        self.assertEqual(done.returncode, status, source + done.stderr)
        self.assertEqual(set(self.folder.iterdir()), before)
        self.assertEqual([(self.folder / name).read_text() for name in ("libout.so", "out.h")], ["earlier"] * 2)
        return done.stderr

    def test_entries_agree_with_their_script(self):
        for case in ("numbers", "rebinding", "gradients", "transformer", "sizes"):
            with self.subTest(case):
                self.assert_agrees(case)

    def test_entries_that_cannot_be_built(self):
        for body, place, words in REFUSED:
            with self.subTest(body):
                error = self.refusal(f"{START}{textwrap.indent(body, '    ')}\n    return x\nweft.export(f, (x,))\n")
                self.assertIn(f"main.dsl:{place}", error)
                self.assertIn(words, error)

    def test_wrong_exports(self):
        calls = {
            "weft.export(f, (x,), name='save')": "out_save is part of every library",
            "weft.export(f, (x,), name='a */ b')": "no C identifier",
            "weft.export(lambda x: x, (x,))": "give it another with name=",
            "weft.export(f, (x,)); weft.export(f, (x,))": "another entry has that name",
            "weft.export(f, (x, 3))": "argument 1 must be a Tensor, not int",
            "weft.export(f, (x.to('meta'),))": "memory of its own",
            "weft.export(f, (x, x))": "TypeError",
            "weft.export(3, (x,))": "takes a function",
            "weft.export(f, (x,)); 1 / 0": "ZeroDivisionError",
        }
        for line, words in calls.items():
            with self.subTest(line):
                error = self.refusal(f"{START}    return x\n{line}\n")
                self.assertIn("main.dsl:9:", error)
                self.assertIn(words, error)
        self.assertIn("exports nothing", self.refusal("import weft"))

    def test_options_may_follow_the_file(self):
        (self.folder / "late.dsl").write_text(f"{START}    return x\nweft.export(f, (x,))\nimport sys\nprint(sys.argv[1:])")
        words = ("a", "-o", "liblate.so", "--size", "-n", "1", "--profile=late.json", "--eager", "--", "-n", "--")
        self.assertEqual(self.succeed(WEFT, "build", "late.dsl", *words), "['a', '--size', '-n', '--']\n")
        self.assertLessEqual({"liblate.0.so", "late.json"}, {path.name for path in self.folder.iterdir()})
        for wrong in (("-n",), ("--device", "tpu")):
            self.assertEqual(self.attempt(WEFT, "build", "late.dsl", "-o", "liblate.so", *wrong).returncode, 2)

    def test_export_does_nothing_under_run(self):
        (self.folder / "run.dsl").write_text("import weft\nprint(weft.export(print, (1,), name='save'))")
        self.assertEqual(self.succeed(WEFT, "run.dsl"), "None\n")

    def test_wrong_outputs(self):
        source = f"{START}    return x\nweft.export(f, (x,))"
        outputs = {
            "out.so": "libNAME.so",
            "liba-b.so": "no C identifier",
            "absent/libout.so": "No such",
            "libtimer.so": "timer_create",
        }
        for output, words in outputs.items():
            self.assertIn(words, self.refusal(source, output, status=2))
        self.assertIn("install gcc", self.refusal(source, status=2, PATH="/absent", CC=""))
        self.assertIn("could not link", self.refusal(source, CC="false"))

    def test_it_links_without_a_path_and_with_a_cxx_compiler(self):
        (self.folder / "bare.dsl").write_text(f"{START}    return x + 1\nweft.export(f, (x,))")
        for number, change in enumerate(("--unset=PATH", "CC=c++")):
            self.succeed("env", change, WEFT, "build", "bare.dsl", "-o", f"libbare{number}.so")
            self.assertEqual(Model(self.folder / f"libbare{number}.so").call("f", tensor([2, 3], [2])), [3, 4])

    def test_an_odd_folder_and_odd_names_stay_text(self):
        folder = self.folder / "a 'b\" $(touch c);\n@-x"
        folder.mkdir()
        (folder / "*.dsl").write_text(
            "import weft\nt = {'\"\\n': weft.ones(1)}\nweft.export(lambda é: é + t['\"\\n'], [weft.ones(1)], 'f')"
        )
        self.succeed(WEFT, "build", folder / "*.dsl", "-o", folder / "libodd.so")
        self.assertEqual({path.name for path in folder.iterdir()}, {"*.dsl", "libodd.so", "odd.h"})
        model = Model(folder / "libodd.so")
        model.save(folder / "state")
        model.load(folder / "state")
        self.assertEqual(model.call("f", tensor([2], [1])), [3])


if __name__ == "__main__":
    unittest.main()
