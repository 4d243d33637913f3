#!/usr/bin/env python3
"""Calls a built library's functions rightly and wrongly."""

import ctypes
import json
import shutil
import struct
import unittest

from harness import HERE, WEFT, Case, DLDataType, DLDevice, Model, Refusal, elements_of, tensor

ROWS = [1, 2, 3, 10, 20, 30]
SUMS = [11, 22, 33]


def split_file(path):
    data = path.read_bytes()
    end = 8 + struct.unpack("Q", data[:8])[0]
    return json.loads(data[8:end]), data[end:]


def join_file(path, header, data):
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("Q", len(text)) + text + data)
    return path


class Calls(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.succeed(WEFT, "build", HERE / "counter.dsl", "-o", "libcounter.so")

    def setUp(self):
        self.model = self.create()

    def create(self):
        return Model(self.folder / "libcounter.so")

    def state(self):
        self.model.save(self.folder / "state")
        return (self.folder / "state").read_bytes()

    def assert_refused(self, words, action, *arguments):
        before = self.state()
        with self.assertRaises(Refusal) as caught:
            action(*arguments)
        for word in words:
            self.assertIn(word, str(caught.exception))
        self.assertEqual(self.state(), before)

    def test_a_wrong_argument_is_named_and_changes_nothing(self):
        wrong = {
            "dtype float32, not float64": tensor(ROWS, [2, 3], "d"),
            "lanes 4": tensor(ROWS, [2, 3], dtype=DLDataType(2, 32, 4)),
            "not rank 1": tensor(ROWS, [6]),
            "not rank -1": tensor(ROWS, [2, 3], ndim=-1),
            "shape [any, 3], but its size in dimension 1 is 2": tensor(ROWS, [3, 2]),
            "dimension 0 is -1": tensor(ROWS, [-1, 3]),
            "device cpu, not cuda:0": tensor(ROWS, [2, 3], device=DLDevice(2, 0)),
            "data that is NULL": tensor(ROWS, [2, 3], data=None),
            "beyond any memory": tensor(ROWS, [2**62, 3]),
            "strides beyond": tensor(ROWS, [2, 3], strides=[2**62, 1]),
            "byte_offset": tensor(ROWS, [2, 3], byte_offset=2**63),
            "shape that is NULL": tensor(ROWS, [2, 3]),
        }
        wrong["shape that is NULL"].shape = None
        for words, x in wrong.items():
            self.assert_refused(["counter_add: argument 0 (x) ", words], self.model.call, "add", x)
        self.assertEqual(self.model.call("add", tensor(ROWS, [2, 3])), SUMS)

    def test_wrong_counts_and_null_pointers(self):
        model, x, one = self.model, tensor(ROWS, [2, 3]), ctypes.c_size_t(1)
        output = ctypes.pointer(ctypes.c_void_p())
        self.assert_refused(["n_inputs is 2"], model.call, "add", x, x)
        self.assert_refused(["n_outputs is 2"], model.outputs, "add", [x], 2)
        self.assert_refused(["model is NULL"], model.invoke, "add", None, ctypes.byref(x), one, output, one)
        self.assert_refused(["inputs is NULL"], model.invoke, "add", model.handle, None, one, output, one)
        self.assert_refused(["outputs is NULL"], model.invoke, "add", model.handle, ctypes.byref(x), one, None, one)
        self.assert_refused(["model is NULL"], model.invoke, "create", None)
        for function in ("save", "load"):
            self.assert_refused(["path is NULL"], model.invoke, function, model.handle, None)
        model.library.counter_destroy(None)

    def test_any_layout_is_taken(self):
        layouts = [
            tensor([1, 10, 2, 20, 3, 30], [2, 3], strides=[1, 2]),
            tensor([1, 2, 3, 0, 10, 20, 30], [2, 3], strides=[4, 1]),
            tensor(ROWS[::-1], [2, 3], strides=[-3, -1], byte_offset=20),
            tensor([0, *ROWS], [2, 3], byte_offset=4),
            tensor(b"x" + struct.pack("6f", *ROWS), [2, 3], byte_offset=1),
            tensor([5.5, 11, 16.5], [2, 3], strides=[0, 1]),
            tensor(SUMS, [1, 3], strides=[77, 1]),
        ]
        for x in layouts:
            self.assertEqual(self.create().call("add", x), SUMS)
        self.assertEqual(self.model.call("add", tensor([], [0, 3], data=None)), [0, 0, 0])

    def test_dynamic_sizes_that_must_agree(self):
        x, y = tensor(ROWS, [2, 3]), tensor([1] * 9, [3, 3])
        self.assertEqual(self.model.call("pair", y, y), [1] * 9)
        self.assert_refused(
            ["argument 0 (x) has size 2", "argument 1 (y) has size 3", "counter.dsl:23:"], self.model.call, "pair", x, y
        )

    def test_a_failed_check_names_its_line_and_takes_everything_back(self):
        x = tensor(ROWS, [2, 3])
        self.assert_refused(
            ["index 4 is out of bounds at ", "counter.dsl:19:"], self.model.call, "look_up", x, tensor([4], [1], "q")
        )
        self.assertEqual(self.model.call("look_up", x, tensor([-1], [1], "q")), [4])

    def test_an_argument_that_the_entry_writes(self):
        x, y = tensor([1, 10, 2, 20, 3, 30], [2, 3], strides=[1, 2]), tensor([1] * 6, [2, 3])
        self.assertEqual(self.model.call("double", x, y), [2 * value + 1 for value in ROWS])
        self.assertEqual(struct.unpack("6f", x.buffer.raw[:24]), (2, 20, 4, 40, 6, 60))
        self.assert_refused(["argument 0 (x)", "share memory with argument 1 (y)"], self.model.call, "double", y, y)
        self.assert_refused(["argument 0 (x)", "stride"], self.model.call, "double", tensor(SUMS, [2, 3], strides=[0, 1]), y)

    def test_an_output_is_the_callers_own(self):
        x = tensor(ROWS, [2, 3])
        (output,) = self.model.outputs("add", [x])
        self.assertEqual(self.model.call("add", x), [22, 44, 66])
        self.model.destroy()
        self.assertEqual(self.create().call("add", tensor([7] * 3, [1, 3])), [7] * 3)
        self.assertEqual(elements_of(output), SUMS)
        output.contents.deleter(output)

    def test_a_file_that_does_not_fit_changes_nothing(self):
        self.model.call("add", tensor(ROWS, [2, 3]))
        path = self.folder / "other"
        self.create().save(path)
        header, data = split_file(path)
        self.assertEqual(set(header), {"__metadata__", "table", "total", "calls", "random.seed", "random.draws"})
        extra = {"dtype": "U8", "shape": [1], "data_offsets": [len(data), len(data) + 1]}
        files = {
            "lacks the tensor 'total'": ({("sum" if name == "total" else name): entry for name, entry in header.items()}, data),
            "'table' is float32[2, 2]": (header | {"table": header["table"] | {"shape": [2, 2]}}, data),
            "'total' is int32[3]": (header | {"total": header["total"] | {"dtype": "I32"}}, data),
            "no place for its tensor 'more'": (header | {"more": extra}, data + b"1"),
            "version 2": (header | {"__metadata__": {"weft_library_state": "2"}}, data),
            "truncated": (header, data[:-1]),
        }
        for words, (edited, contents) in files.items():
            self.assert_refused([words, "other"], self.model.load, join_file(path, edited, contents))
        self.assert_refused(["No such file"], self.model.load, self.folder / "absent")
        self.assert_refused(["No such file"], self.model.save, self.folder / "absent" / "state")

    def test_a_state_of_version_1_loads(self):
        self.model.load(HERE / "stored_state_1.safetensors")
        self.assertEqual(self.model.call("calls"), [1, 1])
        self.assertEqual(self.model.call("add", tensor([1] * 3, [1, 3])), [12, 23, 34])

    def test_load_library_takes_a_library_of_version_1(self):
        self.succeed("cc", "-shared", "-fPIC", HERE / "stored_manifest_1.c", "-o", "libold.so")
        (self.folder / "old.dsl").write_text(
            "import weft\nold = weft.load_library('libold.so')\nprint(old.same(weft.ones(2)), old.boxed(weft.ones(1)))"
        )
        self.assertEqual(self.succeed(WEFT, "old.dsl"), "tensor([1., 1.]) (tensor([1.]),)\n")

    def test_load_library_reports_errors(self):
        shutil.copy(self.folder / "libcounter.so", self.folder / "renamed")
        (self.folder / "cut.so").write_bytes((self.folder / "libcounter.so").read_bytes()[:100_000])
        errors = {
            "weft.load_library('absent.so')": "FileNotFoundError",
            "weft.load_library('cut.so')": "RuntimeError: 'cut.so' is not a whole library",
            "weft.load_library('use.dsl')": "RuntimeError: 'use.dsl' is not a whole library",
            "weft.load_library('renamed').add(weft.ones(2))": "RuntimeError: counter_add: argument 0 (x) must have rank 2",
            "weft.load_library('renamed').add(3)": "TypeError: add(): argument 0 must be a Tensor",
        }
        for line, words in errors.items():
            (self.folder / "use.dsl").write_text(f"import weft\n{line}")
            done = self.attempt(WEFT, "use.dsl")
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
