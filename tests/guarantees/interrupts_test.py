#!/usr/bin/env python3
"""Ctrl-C inside native work. Each piece of work would outlast the cap on CPU time. Takes the program's path."""

import os
import resource
import signal
import time
import unittest

from scripting import ScriptTest, wait_until

SCRIPT = """
import weft
from weft.nn.functional import scaled_dot_product_attention as attend

count, long = weft.zeros(()), weft.ones(1, 1, 1, 8).expand(1, 1, 1 << 20, 8)
wide, line = weft.ones(1, 1).expand(2000, 1 << 30), weft.ones(1 << 21)

@weft.compile(fullgraph=True)
def step(work, x):
    total = work(x).sum()
    count.add_(total * 0 + 1)

def many_kernels(x):
    return sum([x[:n].erf().log_softmax(0).tanh().softmax(0).sum() for n in range(100, len(x), 500)])

try:
    print(flush=True)
    WORK
except KeyboardInterrupt:
    print("interrupted", count.item())
step(lambda x: x @ x, weft.ones(300, 300))
print(count.item(), (weft.ones(300, 300) @ weft.ones(300, 300)).min().item())
"""

TRAINING = """
import weft

weights, steps = [weft.zeros(200, 200) for _ in range(8)], [0]

@weft.compile(fullgraph=True)
def step(x):
    for w in weights:
        x = (x @ w).cos()
        w.add_(x[0, 0] * 0 + 1)
    steps[0] += 1

x = weft.ones(200, 200)
for _ in range(3):
    step(x)
for _ in range(20):
    try:
        print(flush=True)
        while True:
            step(x)
    except KeyboardInterrupt:
        assert all([w.equal(weft.full_like(w, steps[0])) for w in weights])
"""


def cpu_seconds(child):
    with open(f"/proc/{child.pid}/stat") as file:
        return int(file.read().split()[13]) / os.sysconf("SC_CLK_TCK")


class Interrupts(ScriptTest):
    def interrupt(self, work, has_begun=None):
        child = self.start(SCRIPT.replace("WORK", work), limits={resource.RLIMIT_CPU: 20})
        child.stdout.readline()
        start = cpu_seconds(child)
        wait_until(has_begun or (lambda: cpu_seconds(child) > start + 0.3))
        child.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(child), "interrupted 0.0\n1.0 300.0\n")

    def test_a_product(self):
        self.interrupt("wide @ wide.T")
        self.interrupt("step(lambda x: x @ x.T, wide)")

    def test_a_reduction(self):
        self.interrupt("wide.sum()")

    def test_attention(self):
        self.interrupt("attend(long, long, long)")

    def test_a_generated_kernel(self):
        self.interrupt("step(lambda x: (x[:, None] - x).abs().sum(1), line)")

    def test_a_trace(self):
        self.interrupt("step(lambda x: [x.shape for _ in range(1 << 60) if False], line)")

    def test_a_compile(self):
        self.variables["WEFT_CACHE_DIR"] = str(self.folder)
        self.interrupt("step(many_kernels, line[:100_000])", lambda: any(self.folder.glob("*/*")))
        self.assertLess(len(self.names_in("kernels-1")), 100)

    def test_a_step_is_done_whole_or_not_at_all(self):
        child = self.start(TRAINING)
        for turn in range(20):
            child.stdout.readline()
            time.sleep(0.002 + turn * 0.0003)
            child.send_signal(signal.SIGINT)
        self.finish(child)


unittest.main()
