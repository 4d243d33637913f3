#!/usr/bin/env python3
"""Tests what `weft explain` finds and prints."""

import re
import signal
import unittest

from explaining import PATIENCE, Explaining, section, training

RANKS = "import sys, time, weft\nfrom weft.collectives import *\nrank = weft.distributed.get_rank(); x = weft.ones(1000)\n"


def find(profile, kind, name):
    return [one for one in profile["activities"] if (one["kind"], one["name"]) == (kind, name)]


def totals(activities):
    return tuple(sum(one[figure] for one in activities) for figure in ("calls", "bytes", "flops"))


class Endings(Explaining):
    def test_the_script_keeps_its_output_and_status(self):
        for ending in ("", "sys.exit(3)", "1 // 0", "weft.compile(lambda x: x[x.long() + 5])(weft.ones(2))"):
            source = f"import sys, weft\nprint(weft.ones(2).sum())\n{ending}"
            status, out, errors = self.finish(source, command="run")
            explained = self.finish(source)
            self.assertEqual((explained[0], explained[2]), (status, errors))
            self.assertTrue(explained[1].startswith(out + "\nweft explain: main.dsl ran for"), explained[1])
            self.assertEqual(f"ended with status {status}" in explained[1], status != 0)

    def test_ctrl_c(self):
        for options in ((), ("-n", "2")):
            child = self.start(RANKS + "all_reduce(x).sum()\nrank or print('ready', flush=True)\ntime.sleep(500)", *options)
            self.assertEqual(child.stdout.readline(), "ready\n")
            child.send_signal(signal.SIGINT)
            out, errors = child.communicate(timeout=PATIENCE)
            self.assertEqual((child.returncode, out.count("weft explain:")), (130, 1))
            self.assertIn("KeyboardInterrupt", errors)

    def test_scripts_that_do_nothing(self):
        self.assertIn("No compiled function was called", self.report(""))
        status, out, errors = self.finish("def (")
        self.assertEqual((status, "SyntaxError" in errors, "ended with status 1" in out), (1, True, True))


class Findings(Explaining):
    def test_a_break(self):
        report = self.report(training(2))
        self.assertEqual(
            section(report, "Graph breaks"),
            "  main.dsl:22:8: this branch depends on a tensor's value (step, 5 times)\n"
            "      if loss < 0:\n"
            "    hint: use weft.where, or move the test outside the compiled function\n",
        )
        self.assertRegex(section(report, "Compiled functions"), r"\n  step +5 .* main.dsl:16\n    graph 1 +5 .* ops in \d+ steps")

    def test_a_retrace_names_what_changed(self):
        source = """
            import weft
            class Scaled(weft.nn.Module):
                def __init__(self):
                    super().__init__()
                    self.scale, self.layers = 2, weft.nn.Sequential(weft.nn.Linear(3, 3))
                def forward(self, x, flip=False):
                    return x * self.scale + self.layers[0].bias.sum() + (1 if flip else 0)
            def changing(compiled, *calls):
                for arguments in calls:
                    compiled(*arguments)
            ones = weft.ones
            changing(weft.compile(lambda x: x + 1), [ones(4, 3)], [ones(8, 3)], [ones(8, 3).double()], [ones(8).double()])
            changing(weft.compile(lambda y: y + 1), [ones(3, 3)], [ones(3, 3).t()])
            changing(weft.compile(lambda x, n: x + (1 if n < 10 else 2)), [ones(1), 1], [ones(1), 2], [ones(1), 30])
            changing(weft.compile(lambda z: z + (1 if len(z) % 2 == 0 else 2), dynamic=True), [ones(4)], [ones(7)])
            model = Scaled()
            module, method = weft.compile(model), weft.compile(model.forward)
            changing(module, [ones(3)], [ones(5)])
            method(ones(3), flip=False), method(ones(3), flip=True)
            model.scale = 3
            module(ones(5)), method(ones(3), flip=True)
            model.layers[0].bias.requires_grad = False
            module(ones(5))
        """
        found = [(finding["reason"], finding["site"]["line"]) for finding in self.profile(source)["findings"]]
        wanted = [
            ("x.shape[0] was 4, and is now 8", 10),
            ("x.dtype was float32, and is now float64", 10),
            ("x.shape was [any, 3], and is now [8]", 10),
            ("y.stride() was contiguous, and is now [1, 3]", 10),
            ("n was 1, and is now 2", 10),
            ("n was 2, and is now 30, so n < 10 no longer holds", 10),
            ("z.shape[0] was 4, and is now 7, so z.shape[0] % 2 == 0 no longer holds", 10),
            ("x.shape[0] was 3, and is now 5", 10),
            ("flip was False, and is now True", 19),
            ("self.scale was 2, and is now 3", 21),
            ("self.scale was 2, and is now 3", 21),
            ("self.layers[0].bias.requires_grad was True, and is now False", 23),
        ]
        self.assertEqual(found, wanted)

    def test_retraces_for_modes_loops_and_backward_passes(self):
        source = """
            import weft
            model = weft.compile(weft.nn.Linear(4, 4))
            for rows in (2, 3):
                model(weft.ones(rows, 4)).sum().backward()
            with weft.no_grad():
                model(weft.ones(2, 4))
            with weft.autocast("cpu"):
                model(weft.ones(2, 4))
            @weft.compile
            def loop(x, settings):
                for _ in range(2):
                    weft.graph_break()
                return x + (1 if settings["big"] else 2)
            loop(weft.ones(1), {"big": False}), loop(weft.ones(1), {"big": True})
        """
        found = [finding["reason"] for finding in self.profile(source)["findings"] if not finding["hint"]]
        wanted = [
            "input.shape[0] was 2, and is now 3",
            "AddmmBackward0.grad.shape[0] was 2, and is now 3",
            "grad mode was True, and is now False",
            "autocast was None, and is now torch.bfloat16",
            "the state of a loop in loop was 1, and is now 2, after this break",
            "settings['big'] was False, and is now True, after this break",
        ]
        self.assertEqual(found, wanted)

    def test_calls_left_to_the_interpreter(self):
        source = """
            import weft
            grow = weft.compile(lambda x: x + 1, dynamic=False)
            for n in range(11):
                grow(weft.ones(n))
            try:
                weft.compile(lambda x, i: x[i])(weft.ones(2), weft.tensor([5]))
            except IndexError:
                pass
        """
        left = section(self.report(source), "Calls left to the interpreter")
        self.assertRegex(left, r"main.dsl:4:5: this place has 8 graphs .* x.shape\[0\] was 7, and is now 8 \(<lambda>, 3 times\)")
        self.assertRegex(left, r"main.dsl:6:5: a check on a tensor's data failed.*1 time\)")

    def test_no_text_acts_on_the_terminal(self):
        source = "import weft\ndef f(x):\n    print(end='')  # \x1b[2J\u202e\nf.__name__ = 'a\\nb\\x07'\nweft.compile(f)(1)"
        report = self.report(source, name="\x1b[1m.dsl")
        self.assertTrue(all(line.isprintable() for line in report.split("\n")), report)
        self.assertIn(r"\x1b[1m.dsl:3:5: print does input or output (a\x0ab\x07, 1 time)", report)
        self.assertIn(r"# \x1b[2J\u202e", report)


class Figures(Explaining):
    def test_bytes_and_flops_follow_each_call(self):
        source = """
            import weft
            w = weft.ones(8, 4)
            def f(x):
                return (x @ w).exp()
            compiled = weft.compile(f, dynamic=True)
            for rows in (10, 30):
                f(weft.ones(rows, 8)), compiled(weft.ones(rows, 8))
            weft.compile(lambda x: x[x > 0].sin())(weft.tensor([1.0, 0.0, 2.0, 3.0]))
        """
        profile = self.profile(source)
        product = (2, 4 * (40 * 8 + 2 * 8 * 4 + 40 * 4), 2 * 40 * 8 * 4)
        self.assertEqual(totals(find(profile, "library", "matmul")), product)
        self.assertEqual(totals(find(profile, "eager", "matmul")), product)
        self.assertEqual(totals(find(profile, "kernel", "exp")), (2, 2 * 4 * 40 * 4, 0))
        # Three positions, three elements and three results.
        self.assertEqual(totals(find(profile, "kernel", "gather sin")), (1, 3 * (8 + 4 + 4), 0))

    def test_a_deep_model_has_as_short_a_report_as_any(self):
        report = self.report(training(48))
        self.assertLess(report.count("\n"), 75)
        kernels = section(report, "Kernels and library calls in graphs")
        self.assertRegex(kernels, r" 240 .* matmul +float32\[32, 16\] @ \[16, 64\] +main.dsl:10\n")
        self.assertRegex(kernels, r"and \d+ more, with")

    def test_gradients_are_charged_to_their_forward_lines(self):
        for kind, options in (("library", ()), ("eager", ("--eager",))):
            sites = [site for one in find(self.profile(training(2), *options), kind, "matmul") for site in one["sites"]]
            self.assertEqual({(site["line"], site["is_backward"]) for site in sites}, {(n, b) for n in (10, 11) for b in (0, 1)})

    def test_the_interpreter_is_sampled_by_line(self):
        lines = section(self.report("import time\nx = 1\ntime.sleep(1)\nprint(x)"), "Time by line")
        self.assertRegex(lines, r"\n .* s +[\d.]+% +interpreter +main.dsl:3 +time.sleep\(1\)\n")

    def test_peak_memory(self):
        source = "import weft\na = weft.ones(1_000_000)\n(a + 1).sum()\ndel a\nweft.ones(5).sum()"
        self.assertRegex(section(self.report(source), "Peak memory"), r"8.00 MB in tensors, at main.dsl:3;")

    def test_a_long_run_keeps_a_bounded_profile(self):
        profile = self.profile("import weft\nfor n in range(250_000):\n    weft.empty(n % 1000).fill_(1)")
        (rank,) = profile["ranks"]
        self.assertLess(len(profile["activities"]), 40)
        self.assertLessEqual(len(rank["spans"]), 40_000)
        self.assertEqual(len(rank["spans"]) + rank["spans_left_out"], totals(profile["activities"])[0])
        self.assertGreaterEqual(totals(profile["activities"])[0], 250_000)


class Ranks(Explaining):
    def test_one_report_covers_all_ranks(self):
        source = (
            RANKS + "f = weft.compile(lambda x: all_reduce(x * 2) + 1)\nf(x)\nrank or time.sleep(1)\nf(x)\nall_gather(x).sum()"
        )
        report = self.report(source, "-n", "3")
        self.assertEqual(report.count("weft explain:"), 1)
        self.assertEqual(re.findall(r"^ +(\d) ", section(report, "Time by rank"), re.M), ["0", "1", "2"])
        collectives = section(report, "Collectives")
        self.assertRegex(collectives, r" 6 +4.00 kB .* on rank [12] +all_reduce +float32\[1000\] +main.dsl:4")
        self.assertRegex(collectives, r" 3 +12.0 kB .* all_gather +float32\[1000\] +main.dsl:8")

    def test_ranks_that_are_stuck_still_report(self):
        status, out, errors = self.finish(RANKS + "all_reduce(x).sum()\nassert rank != 1\nall_gather(x).sum()", "-n", "2")
        self.assertEqual((status, out.count("weft explain:"), errors.count("AssertionError")), (1, 1, 1))
        self.assertNotIn("without rank", out)
        self.assertRegex(section(out, "Collectives"), "on rank 0 +all_gather")

    def test_a_rank_that_never_stops_is_named(self):
        status, out, _ = self.finish(RANKS + "all_reduce(x).sum()\nassert rank != 1\ntime.sleep(500)", "-n", "2")
        self.assertEqual(status, 1)
        self.assertIn("without rank 0, which did not stop in time", out)

    def test_a_finished_rank_is_still_an_error_to_wait_for(self):
        status, out, errors = self.finish(RANKS + "rank and all_reduce(x).sum()", "-n", "2")
        self.assertEqual((status, out.count("weft explain:")), (1, 1))
        self.assertIn("finished", errors)


unittest.main()
