#!/usr/bin/env python3
"""Tests `weft explain --device cuda`, on the doubles or on a GPU."""

import unittest

from explaining import Explaining

SOURCE = """
import weft
@weft.compile(dynamic=True)
def f(x):
    return weft.collectives.all_reduce((x @ x.t()).exp()) + 1
for rows in (4, 6, 6):
    f(weft.zeros(rows, 8))
"""


class Cuda(Explaining):
    def work(self, device):
        profile = self.profile(SOURCE, "--device", device, "--emit", device, "-n", "2")
        steps = [one for one in profile["activities"] if one["kind"] in ("kernel", "library", "wait")]
        return [[step[field] for field in ("name", "calls", "bytes", "flops")] for step in steps]

    def test_the_work_is_that_of_the_cpu(self):
        work = self.work("cuda")
        self.assertEqual([(name, calls) for name, calls, *_ in work], [("matmul", 6), ("exp", 6), ("all_reduce", 6), ("add", 6)])
        self.assertEqual(work, self.work("cpu"))
        names = [sorted(path.name for path in (self.folder / device).iterdir()) for device in ("cuda", "cpu")]
        self.assertEqual((names[0], len(names[0])), (names[1], 10))


unittest.main()
