#!/usr/bin/env python3
"""Calls the library that train.c uses, with the state that it saved. It needs only Python's own modules.

python3 examples/embed/predict.py ./libmodel.so model.safetensors
"""

import ctypes
import math
import sys
from ctypes import POINTER, byref, c_char_p, c_float, c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p

DL_CPU = 1
DL_FLOAT = 2


class DLDevice(ctypes.Structure):
    _fields_ = (("device_type", c_int32), ("device_id", c_int32))


class DLDataType(ctypes.Structure):
    _fields_ = (("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16))


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", DLDevice),
        ("ndim", c_int32),
        ("dtype", DLDataType),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class DLManagedTensor(ctypes.Structure):
    _fields_ = (("dl_tensor", DLTensor), ("manager_ctx", c_void_p), ("deleter", ctypes.CFUNCTYPE(None, c_void_p)))


class Model:
    def __init__(self, library_path: str, state_path: str) -> None:
        self.library = ctypes.CDLL(library_path)
        self.library.model_error.restype = c_char_p
        self.handle = c_void_p()
        self.check(self.library.model_create(byref(self.handle)))
        self.check(self.library.model_load(self.handle, state_path.encode()))

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.library.model_error().decode())

    def predict(self, rows: list[list[float]]) -> list[float]:
        elements = (c_float * (len(rows) * len(rows[0])))(*[value for row in rows for value in row])
        shape = (c_int64 * 2)(len(rows), len(rows[0]))
        x = DLTensor(ctypes.addressof(elements), DLDevice(DL_CPU, 0), 2, DLDataType(DL_FLOAT, 32, 1), shape)
        output = POINTER(DLManagedTensor)()
        self.check(self.library.model_predict(self.handle, byref(x), c_size_t(1), byref(output), c_size_t(1)))
        result = output.contents.dl_tensor
        values = list((c_float * result.shape[0]).from_address(result.data))
        output.contents.deleter(output)
        return values

    def close(self) -> None:
        self.library.model_destroy(self.handle)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(f"usage: {sys.argv[0]} LIBRARY STATE")
    model = Model(sys.argv[1], sys.argv[2])
    rows = [[0.5, 1.0, -1.0, 0.0], [-1.0, 1.5, 1.0, 0.3], [1.5, 0.0, 2.0, -1.0]]
    for row, value in zip(rows, model.predict(rows), strict=True):
        print(f"{row} gives {value:.3f}, and should give {math.sin(row[0]) + row[1] * row[2]:.3f}")
    model.close()


if __name__ == "__main__":
    main()
