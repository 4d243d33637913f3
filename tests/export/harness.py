"""What the tests of built libraries share. The first argument of each is the program's path."""

import ctypes
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[1] / "examples" / "embed"
WEFT = os.path.abspath(sys.argv.pop(1))
MPIRUN = ("mpirun", "--oversubscribe", "--bind-to", "none", "--allow-run-as-root")

sys.dont_write_bytecode = True
sys.path.insert(0, str(EXAMPLE))
from predict import DLDataType, DLDevice, DLManagedTensor, DLTensor  # noqa: E402

CODES = {"f": (2, 32), "d": (2, 64), "q": (0, 64)}


def tensor(values, shape, code="f", strides=None, **fields):
    """A DLTensor that keeps its elements in `buffer`."""
    buffer = ctypes.create_string_buffer(values if isinstance(values, bytes) else struct.pack(f"{len(values)}{code}", *values))
    numbers = [None if row is None else (ctypes.c_int64 * len(row))(*row) for row in (shape, strides)]
    made = DLTensor(ctypes.addressof(buffer), DLDevice(1, 0), len(shape), DLDataType(*CODES[code], 1), *numbers)
    made.buffer = buffer
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def elements_of(output):
    found = output.contents.dl_tensor
    count = 1
    for dim in range(found.ndim):
        count *= found.shape[dim]
    code = {value: key for key, value in CODES.items()}[found.dtype.code, found.dtype.bits]
    return list(struct.unpack(f"{count}{code}", ctypes.string_at(found.data, count * found.dtype.bits // 8)))


class Refusal(Exception):
    pass


class Model:
    def __init__(self, path):
        self.library, self.name = ctypes.CDLL(str(path)), path.name.split(".")[0][3:]
        self.handle = ctypes.c_void_p()
        self.invoke("create", ctypes.byref(self.handle))

    def invoke(self, function, *arguments):
        if getattr(self.library, f"{self.name}_{function}")(*arguments) != 0:
            error = getattr(self.library, f"{self.name}_error")
            error.restype = ctypes.c_char_p
            raise Refusal(error().decode())

    def outputs(self, entry, inputs, count=1):
        outputs = (ctypes.POINTER(DLManagedTensor) * count)()
        given = (DLTensor * len(inputs))(*inputs)
        self.invoke(entry, self.handle, given, ctypes.c_size_t(len(inputs)), outputs, ctypes.c_size_t(count))
        return list(outputs)

    def call(self, entry, *inputs):
        (output,) = self.outputs(entry, inputs)
        elements = elements_of(output)
        output.contents.deleter(output)
        return elements

    def save(self, path):
        self.invoke("save", self.handle, bytes(path))

    def load(self, path):
        self.invoke("load", self.handle, bytes(path))

    def destroy(self):
        getattr(self.library, f"{self.name}_destroy")(self.handle)


class Case(unittest.TestCase):
    """Its tests share one folder."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    @classmethod
    def attempt(cls, *words, **variables):
        return subprocess.run(words, cwd=cls.folder, env=os.environ | variables, text=True, capture_output=True, timeout=500)

    @classmethod
    def succeed(cls, *words, **variables):
        done = cls.attempt(*words, **variables)
        assert done.returncode == 0, f"{words} gave {done.returncode}:\n{done.stdout}{done.stderr}"
        return done.stdout

    def assert_agrees(self, case, *options):
        """Builds a script of cases/, and has it compare the library with itself."""
        script = HERE / "cases" / f"{case}.dsl"
        self.succeed(WEFT, "build", *options, script, "-o", f"lib{case}.so")
        library = f"lib{case}.RANK.so" if "-n" in options else f"lib{case}.so"
        self.assertIn("agreed on", self.succeed(WEFT, "run", *options, script, library))
