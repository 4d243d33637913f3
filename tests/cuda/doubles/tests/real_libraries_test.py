#!/usr/bin/env python3
"""Compares the doubles with NVIDIA's libraries, as far as those work without a GPU.

Usage: real_libraries_test.py DOUBLES_FOLDER DRIVER_STUB CUBLASLT NCCL
"""

import ctypes
import os
import subprocess
import sys
import unittest
from pathlib import Path

DOUBLES, REAL_DRIVER, REAL_BLAS, REAL_NCCL = map(Path, sys.argv[1:5])
FLOAT32, COMPUTE_32F = 0, 68
# For each kind of descriptor, the arguments that make one, and the attributes that the double knows.
DESCRIPTORS = {
    "MatrixLayout": ([FLOAT32, *[ctypes.c_uint64(4)] * 3], range(7)),
    "MatmulDesc": ([COMPUTE_32F, FLOAT32], [0, 1, 3, 4, 7, 8, 10]),
    "MatmulPreference": ([], [1, 3, 5, 6, 7, 8]),
}


def exports(library):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", "--demangle", library], text=True)
    return {line.split(maxsplit=2)[2].split("@")[0] for line in listing.splitlines()}


def statuses_by_size(path):
    library, statuses = ctypes.CDLL(str(path)), {}
    for kind, (arguments, attributes) in DESCRIPTORS.items():
        handle = ctypes.c_void_p()
        statuses[kind] = getattr(library, f"cublasLt{kind}Create")(ctypes.byref(handle), *arguments)
        for attribute in attributes:
            for size in (1, 4, 8):
                value = ctypes.byref(ctypes.c_uint64(1))
                setter = getattr(library, f"cublasLt{kind}SetAttribute")
                statuses[kind, attribute, size] = setter(handle, attribute, value, ctypes.c_size_t(size))
    return statuses


class RealLibraries(unittest.TestCase):
    def test_the_doubles_export_only_real_names(self):
        for name, real in [("libcuda.so", REAL_DRIVER), ("libcublasLt.so", REAL_BLAS), ("libnccl.so", REAL_NCCL)]:
            ours = {symbol for symbol in exports(DOUBLES / name) if not symbol.startswith("weft::doubles::services::")}
            self.assertGreater(len(ours), 10, name)
            self.assertEqual(ours - exports(real), set(), name)

    def test_attributes_have_their_real_sizes(self):
        os.environ["WEFT_DOUBLE_ERRORS"] = "return"
        # The real one goes first, while it cannot find the driver's double.
        real = statuses_by_size(REAL_BLAS)
        self.assertEqual(statuses_by_size(DOUBLES / "libcublasLt.so"), real)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
