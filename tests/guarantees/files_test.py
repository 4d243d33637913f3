#!/usr/bin/env python3
"""Scripts, text, JSON and safetensors as other programs write them. Takes the program's path."""

import json
import struct
import unittest

from scripting import ScriptTest

SOURCE = 'def f():\n    # café\n    if 1 and \\\n       2:\n        return """a\né"""\n\nprint(f() == "a\\né")\n'
SAVINGS = {
    "plain": lambda text: text.encode(),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank ending": lambda text: (text + "\n  \n\t").encode(),
}
# For each code: Weft's dtype, and the bytes of two elements with the values that follow.
DTYPES = {
    "BOOL": ("bool", b"\1\0", [True, False]),
    "U8": ("uint8", b"\xff\1", [255, 1]),
    "I8": ("int8", b"\xff\1", [-1, 1]),
    "U16": ("uint16", struct.pack("<2H", 65535, 1), [65535, 1]),
    "F16": ("float16", struct.pack("<2e", -1.5, 65504), [-1.5, 65504.0]),
    "BF16": ("bfloat16", b"\xc0\xbf\x80\x47", [-1.5, 65536.0]),
    "I32": ("int32", struct.pack("<2i", -(2**31), 1), [-(2**31), 1]),
    "F32": ("float32", struct.pack("<2f", -1.5, 2**100), [-1.5, 2.0**100]),
    "I64": ("int64", struct.pack("<2q", -(2**63), 1), [-(2**63), 1]),
    "F64": ("float64", struct.pack("<2d", 0.1, 1e300), [0.1, 1e300]),
}
DEEP_HEADER = '{"w": {"dtype": "U8", "data_offsets": [0, 0], "shape": ' + "[" * 10**6 + "]" * 10**6 + "}}"
SHOW = """
import json, sys, weft
tensors = weft.load(sys.argv[1])
tensors.pop("filler", None)
print(json.dumps({name: [str(x.dtype), x.shape, x.clone().tolist()] for name, x in tensors.items()}))
weft.save(tensors, "again")
"""


def every_tensor():
    """Narrow ones come first, so that most are not aligned. Each has a name, a code, a shape, bytes and values."""
    for code, (_, data, values) in DTYPES.items():
        yield f"{code}.é/0", code, [], data[: len(data) // 2], values[0]
        yield f"{code} empty", code, [2, 0], b"", [[], []]
        yield code, code, [1, 2], data, [values]


def safetensors(tensors, spell=json.dumps, padding=0, extras=()):
    header, data = {}, b""
    for name, code, shape, contents, _ in tensors:
        header[name] = {"shape": shape, "data_offsets": [len(data), len(data) + len(contents)], "dtype": code}
        data += contents
    text = spell(dict(reversed(header.items())) | dict(extras)).encode() + b" " * padding
    return struct.pack("<Q", len(text)) + text + data


class Files(ScriptTest):
    def test_scripts(self):
        for name, save in SAVINGS.items():
            (self.folder / "library.py").write_bytes(save(SOURCE))
            main = save(f"#!/usr/bin/env weft\n# -*- coding: utf-8 -*-\n\f\nimport library\n{SOURCE}")
            self.variables["WEFT_PATH"] = str(self.folder)
            self.assertEqual(self.run_script(main), "True\nTrue\n", name)
        for encoding in ("utf-16", "cp1252"):
            self.assertIn("save the file as UTF-8", self.run_script(SOURCE.encode(encoding), status=1))

    def test_text_and_json(self):
        value = {"é": [1, 2.5e-7, None, "😀\n"], "b": {}}
        source = """
import json
lines = list(open("file", encoding="utf-8-sig"))
print(json.dumps([lines, json.loads("".join(lines)), json.load(open("file", "rb"))]))
"""
        for name, save in SAVINGS.items():
            for escaped in (False, True):
                (self.folder / "file").write_bytes(save(json.dumps(value, indent=4, ensure_ascii=escaped) + "\n"))
                with open(self.folder / "file", encoding="utf-8-sig") as file:
                    self.assertEqual(json.loads(self.run_script(source)), [list(file), value, value], name)

    def test_safetensors(self):
        tensors = list(every_tensor())
        wanted = {name: [f"torch.{DTYPES[code][0]}", shape, values] for name, code, shape, _, values in tensors}
        files = [
            safetensors(tensors),
            safetensors(tensors, lambda header: json.dumps(header, indent=2, sort_keys=True, ensure_ascii=False), 3),
            safetensors(tensors[::-1], extras={"__metadata__": {"format": "np", "note": "é"}}),
            safetensors(tensors, extras={"__metadata__": None}),
            # Large enough to be mapped.
            *[safetensors([("filler", "U8", [1 << 20], bytes(1 << 20), 0), *tensors], padding=n) for n in (0, 1)],
        ]
        for contents in files:
            (self.folder / "file").write_bytes(contents)
            for name in ("file", "again"):
                self.assertEqual(json.loads(self.run_script(SHOW, name)), wanted)
        (self.folder / "file").write_bytes(safetensors([]))
        self.assertEqual(self.run_script(SHOW, "file"), "{}\n")

    def test_what_is_no_safetensors_says_so(self):
        causes = {
            "I16": safetensors([("w", "I16", [1], b"ab", 0)]),
            "truncated": safetensors(list(every_tensor()))[:-1],
            "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 548105171\n",
            "another kind of file": b"<!DOCTYPE html>",
            "12": safetensors([("w", "U8", [1] * 13, b"a", 0)]),
            "malformed": safetensors([], lambda _: DEEP_HEADER),
        }
        for cause, contents in causes.items():
            (self.folder / "file").write_bytes(contents)
            self.assertIn(cause, self.run_script(SHOW, "file", status=1).splitlines()[-1])


unittest.main()
