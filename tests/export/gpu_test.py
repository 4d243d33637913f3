#!/usr/bin/env python3
"""Tests libraries that are built for a GPU, on whichever driver the environment gives."""

import ctypes
import struct
import sys
import unittest
from pathlib import Path

from harness import HERE, WEFT, Case, DLDevice, Model, Refusal, tensor

ON_GPU = ("--device", "cuda")


class Driver:
    """As a host would use it."""

    def __init__(self):
        self.library, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        self.invoke("cuInit", 0)
        self.invoke("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self.invoke("cuCtxSetCurrent", context)

    def invoke(self, function, *arguments):
        assert getattr(self.library, function)(*arguments) == 0, function

    def upload(self, on_host):
        address, size = ctypes.c_void_p(), ctypes.c_size_t(len(on_host.buffer))
        self.invoke("cuMemAlloc_v2", ctypes.byref(address), size)
        self.invoke("cuMemcpyHtoD_v2", address, on_host.buffer, size)
        on_host.data, on_host.device = address.value, DLDevice(2, 0)
        return on_host

    def download(self, output, count):
        buffer = ctypes.create_string_buffer(4 * count)
        self.invoke("cuMemcpyDtoH_v2", buffer, ctypes.c_void_p(output.contents.dl_tensor.data), ctypes.c_size_t(4 * count))
        return struct.unpack(f"{count}f", buffer.raw)


class OnGpu(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.succeed(WEFT, "build", *ON_GPU, HERE / "counter.dsl", "-o", "libcounter.so")

    def test_entries_agree_with_their_script(self):
        for case in ("numbers", "rebinding", "gradients", "transformer"):
            with self.subTest(case):
                self.assert_agrees(case, *ON_GPU)

    def test_two_ranks_agree_with_their_script(self):
        self.assert_agrees("parallel", "-n", "2", *ON_GPU)

    def test_a_host_with_memory_of_its_own(self):
        driver, model = Driver(), Model(self.folder / "libcounter.so")
        x = driver.upload(tensor([1, 10, 2, 20, 3, 30], [2, 3], strides=[1, 2]))
        with self.assertRaisesRegex(Refusal, r"argument 0 \(x\) must be on device cuda:0, not cpu"):
            model.outputs("add", [tensor([1, 2, 3], [1, 3])])
        with self.assertRaisesRegex(Refusal, r"index 9 is out of bounds at .*counter.dsl:19:"):
            model.outputs("look_up", [x, driver.upload(tensor([9], [1], "q"))])
        (output,) = model.outputs("add", [x])
        model.destroy()
        self.assertEqual(output.contents.dl_tensor.device.device_type, 2)
        self.assertEqual(driver.download(output, 3), (11, 22, 33))
        output.contents.deleter(output)
        self.assertNotIn("nvrtc", Path("/proc/self/maps").read_text())

    def test_create_checks_the_gpu(self):
        source = (
            "import ctypes as c; library = c.CDLL('./libcounter.so'); library.counter_error.restype = c.c_char_p\n"
            "print(library.counter_create(c.byref(c.c_void_p())), library.counter_error())"
        )
        self.assertRegex(self.succeed(sys.executable, "-c", source, CUDA_VISIBLE_DEVICES=""), "^1 .*built for the GPU cuda:0")
        self.succeed(WEFT, "build", *ON_GPU, HERE / "counter.dsl", "-o", "libother.so", WEFT_DOUBLE_ARCHITECTURE="80")
        other = self.succeed(sys.executable, "-c", source.replace("counter", "other"), WEFT_DOUBLE_ARCHITECTURE="90")
        self.assertRegex(other, "^1 .*sm_80, but .*sm_90")


if __name__ == "__main__":
    unittest.main()
