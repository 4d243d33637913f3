#!/usr/bin/env python3
"""Tests the files that `--emit` and `--profile` write, and what happens where they cannot be written."""

import json
import os
import shutil
import subprocess
import unittest

from explaining import Explaining, training

NVCC = shutil.which("nvcc") or shutil.which("nvcc", path=os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin")
# The comment on line 4 would swallow or end a C++ comment that held it as it is.
KERNELS = """
import weft
@weft.compile(dynamic=True)
def soft(x):
    y = x.softmax(-1)  # */ \x0c ??/ \\
    return (y @ y.t()).bfloat16().tanh()
soft(weft.ones(4, 8))
"""


class Emit(Explaining):
    def emit(self, source, *options):
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.report(source, "--emit", "out/deep", *options)
        return {path.name: path.read_text() for path in sorted((self.folder / "out/deep").iterdir())}

    def test_names_and_comments(self):
        files = self.emit(KERNELS)
        self.assertEqual(files, self.emit(KERNELS))
        kernels = ["soft.graph1.kernel001.amax_sub_exp_sum_div_mul", "soft.graph1.kernel002.tanh"]
        self.assertEqual(list(files), [f"{name}.{kind}" for name in kernels for kind in ("cu", "ll")] + ["soft.graph1.txt"])
        for name in ("soft.graph1.txt", kernels[0] + ".cu", kernels[0] + ".ll"):
            self.assertIn("main.dsl:4: `y = x.softmax(-1)  # */ \\x0c ??/ \\`\n", files[name])
        self.assertIn("matmul", files["soft.graph1.txt"])

    def test_equal_kernels_are_written_once(self):
        self.assertEqual(len(self.emit(training(3))), len(self.emit(training(9))))

    def test_functions_and_ranks_keep_apart(self):
        source = "import weft\ndef f(x):\n    return x + 1\nf.__name__ = '../a b'\n" + "weft.compile(f)(weft.ones(2))\n" * 2
        graphs = [name for name in self.emit(source, "-n", "2") if name.endswith(".txt")]
        self.assertEqual(graphs, [f"rank{rank}.{name}.graph1.txt" for rank in (0, 1) for name in ("a_b-2", "a_b")])

    def test_llvm_takes_the_kernels(self):
        for source in (KERNELS, training(1)):
            names = [name for name in self.emit(source) if name.endswith(".ll")]
            self.assertGreater(len(names), 1)
            for name in names:
                for tool in ("llvm-as-19", "llc-19"):
                    subprocess.run([tool, self.folder / "out/deep" / name, "-o", self.folder / "made"], check=True)

    @unittest.skipUnless(NVCC, "nvcc is not installed")
    def test_nvcc_takes_the_kernels(self):
        files = {name: text for name, text in self.emit(KERNELS).items() if name.endswith(".cu")}
        self.assertEqual(len(files), 2)
        for name, text in files.items():
            self.assertNotIn('#include "', text)
            subprocess.run(
                [NVCC, "-cubin", "-arch=sm_80", self.folder / "out/deep" / name, "-o", self.folder / "made"], check=True
            )

    @unittest.skipUnless(NVCC, "nvcc is not installed")
    def test_nvcc_takes_16_bit_kernels_for_its_default_target(self):
        files = self.emit("import weft\nweft.compile(lambda x: ((x + 1).half(), (x * 3).bfloat16()))(weft.ones(5))")
        names = [name for name in files if name.endswith(".cu")]
        self.assertTrue(names)
        for name in names:
            subprocess.run([NVCC, "-c", self.folder / "out/deep" / name, "-o", self.folder / "made"], check=True)


class Profile(Explaining):
    def events(self, source, *options, **settings):
        out = self.report(source, "--profile", "trace.json", *options, **settings)
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.check_format(events)
        return out, events

    def check_format(self, events):
        own_fields = {"M": ["args"], "X": ["dur", "cat"], "b": ["id2", "cat"], "e": ["id2", "cat"], "C": ["args"], "i": ["s"]}
        ends, flights = {}, {}
        for event in events:
            self.assertLessEqual({"name", "pid", "tid", "ts", *own_fields[event["ph"]]}, event.keys())
            start = round(event["ts"] * 1000)
            self.assertGreaterEqual(start, 0)
            if event["ph"] == "X":
                # A thread's events must nest.
                end = start + round(event["dur"] * 1000)
                around = ends[event["pid"]] = [other for other in ends.get(event["pid"], []) if other > start]
                self.assertTrue(start <= end <= min(around, default=end), event)
                around.append(end)
            elif event["ph"] == "b":
                self.assertIs(flights.setdefault(event["id2"]["local"], event), event)
            elif event["ph"] == "e":
                self.assertGreaterEqual(event["ts"], flights.pop(event["id2"]["local"])["ts"])
        self.assertEqual(flights, {})

    def test_run_writes_events_and_no_report(self):
        out, events = self.events(training(2) + "import os\nos.chdir('/')", command="run", name='a"\\\t.dsl')
        self.assertEqual(out, "")
        kinds = {"call", "tracing", "compiling", "graph", "kernel", "library", "eager"}
        self.assertEqual({event["cat"] for event in events if event["ph"] == "X"}, kinds)
        self.assertEqual(sum(event["name"] == "step" for event in events), 5)
        self.assertIn('a"\\ .dsl:10', [event["args"]["source"] for event in events if event["name"] == "matmul"])

    def test_the_ranks_share_a_clock(self):
        source = """
            import time, weft
            from weft.collectives import all_reduce
            f = weft.compile(lambda x: all_reduce(x) + 1)
            for turn in range(4):
                time.sleep(0.02 * (turn % 2 == weft.distributed.get_rank()))
                f(weft.ones(8))
        """
        _, events = self.events(source, "-n", "2")
        self.assertEqual([event["args"]["name"] for event in events if event["name"] == "process_name"], ["rank 0", "rank 1"])
        self.assertEqual(sum(event["ph"] == "b" for event in events), 8)
        for rank, other in ((1, 2), (2, 1)):
            waits = [event for event in events if (event["pid"], event["name"]) == (rank, "wait all_reduce")]
            starts = [event for event in events if (event["pid"], event["ph"], event["name"]) == (other, "X", "all_reduce")]
            # No wait can end before the other rank has started.
            self.assertEqual([wait["ts"] + wait["dur"] > start["ts"] for wait, start in zip(waits, starts)], [True] * 4)


class Refusals(Explaining):
    def test_nothing_runs_where_a_file_cannot_be_written(self):
        (self.folder / "folder").mkdir()
        (self.folder / "kept").write_text("old")
        calls = [
            (option, path) for option in ("--html", "--profile") for path in ("absent/out", "folder", "kept/out", "main.dsl")
        ]
        calls += [("--emit", "kept"), ("--emit", "kept/out"), ("-n", "2", "--html", "kept", "--emit", "main.dsl")]
        for options in calls:
            status, out, errors = self.finish("print(1)", *options)
            self.assertEqual((status, out, errors.count(f"'{options[-1]}'")), (2, "", 1), options)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["folder", "kept", "main.dsl"])
        self.assertEqual((self.folder / "kept").read_text(), "old")

    def test_a_write_that_fails_later_is_an_error(self):
        source = "import os, weft\nos.rmdir('out')\nprint(weft.compile(lambda x: x + 1)(weft.ones(1)))"
        for options in (("--html", "out/page.html"), ("--emit", "out")):
            (self.folder / "out").mkdir()
            status, out, errors = self.finish(source, *options)
            self.assertEqual((status, out.startswith("tensor([2.])\n\nweft explain"), "cannot write" in errors), (1, True, True))


unittest.main()
