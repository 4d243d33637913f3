#!/usr/bin/env python3
"""Runs the gradient check of every op, which must also reach every primitive. Takes the program's path."""

import re
import unittest

from scripting import HERE, ScriptTest

KERNELS = HERE.parent.parent / "runtime/kernels"
UNREACHED = {
    "no gradient passes through integers": "bitwise_xor bitwise_left_shift bitwise_right_shift random_bits",
    "its slope is zero, so no compiled gradient needs it": "ceil floor round",
    "it has no operand": "empty random_normal",
    "the compiler rewrites it as plain reductions": "argmax argmin",
    "tests/cuda has its gradient": "transfer",
}
PLANTED = """
import weft

class Wrong(weft.autograd.Function):
    forward = staticmethod(lambda ctx, x: ctx.save_for_backward(x) or x.sin())
    backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0].cos() * 1.001)

class WrongTwice(Wrong):
    backward = staticmethod(lambda ctx, g: g * ctx.saved_tensors[0].detach().cos())

import cases
cases.CASES = {name: cases.CASES[name] for name in ("sin", "cos", "scaled_dot_product_attention")}
weft.sin, weft.cos = (lambda x: Wrong.apply(x)), (lambda x: WrongTwice.apply(x))
import check
"""


class Gradients(ScriptTest):
    def test_every_op(self):
        reached = self.run_script(HERE / "gradients/check.dsl").partition("primitives:")[2].split()
        names = re.findall(r'X\(\w+, "(\w+)"', (KERNELS / "primitive.h").read_text())
        names += re.findall(r'"(\w+)"[;,} ]', (KERNELS / "primitive.cpp").read_text())
        self.assertEqual(set(names) - set(reached), set(" ".join(UNREACHED.values()).split()))

    def test_it_notices_wrong_and_unlisted_ops(self):
        self.variables["WEFT_PATH"] = str(HERE / "gradients")
        errors = self.run_script(PLANTED, status=1)
        for line in ("weft.sin, case 0: Gradcheck", "weft.cos, case 0: Gradcheck", "weft.tan has neither a case nor"):
            self.assertIn(line, errors)
        self.assertNotIn("Tensor.sin,", errors)


unittest.main()
