#!/usr/bin/env python3
"""Memory stays flat in a long run, and grows with the work's size, not with its square. Takes the program's path."""

import json
import os
import resource
import unittest

from scripting import HERE, ScriptTest

WORKLOADS = HERE.parent.parent / "bench/growth/workloads.dsl"


class Growth(ScriptTest):
    def test_compiled_steps(self):
        self.run_script(HERE / "long_run.dsl", "compiled", 20_000, flags=("-n", "2"))

    def test_interpreted_steps(self):
        self.run_script(HERE / "long_run.dsl", "interpreted", os.getenv("WEFT_TEST_STEPS", "2000"), flags=("-n", "2"))

    def test_cycles_that_hold_tensors(self):
        source = """
import weft
for _ in range(2000):
    cycle = [weft.empty(1 << 22)]
    cycle.append(cycle)
"""
        self.run_script(source, limits={resource.RLIMIT_AS: 1 << 30})

    def test_ten_times_the_size(self):
        for name, size in json.loads(self.run_script(WORKLOADS)).items():
            small, large = (float(self.run_script(WORKLOADS, name, n).split()[1]) for n in (size // 2, size * 5))
            self.assertLess(large, 15 * small + 8, name)

    def test_loading_looks_at_each_key_a_few_times(self):
        source = """
import weft
model = weft.nn.Sequential(*[weft.nn.Linear(1, 1) for _ in range(200)])
looks = []

class Key:
    __getitem__ = lambda self, index: self.text[index]
    __hash__ = lambda self: hash(self.text)
    __eq__ = lambda self, other: self.text == other
    startswith = lambda self, prefix: looks.append(1) or self.text.startswith(prefix)

    def __init__(self, text):
        self.text = text

model.load_state_dict({Key(name): value for name, value in model.state_dict().items()})
print(len(looks))
"""
        self.assertLess(int(self.run_script(source)), 400 * 10)


unittest.main()
