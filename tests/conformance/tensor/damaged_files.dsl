# Each kind of damage to a safetensors file is an error that names it, and a failed save leaves the old file whole.
# native
import json
import os
import struct

import weft
from support import raises


def refusal(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    with open("bad", "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + data)
    print(raises(RuntimeError, weft.load, "bad"))


def entry(dtype="U8", shape=(2,), offsets=(0, 2)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def nested(nesting, version="1"):
    return {"__metadata__": {"weft.version": version, "weft.nesting": nesting}}


for header in [b"", b"{", b"[]", b'{"\xff": 1}', b"[" * 100000, {"t": 1}, {"__metadata__": {"n": 1}}, nested("1", "2"),
               nested("["), nested('["dict", 1]'), nested('["dict", ["list"], 1]'), nested('["tensor", "t", false]'),
               nested('["list",' * 500 + "1" + "]" * 500)]:
    refusal(header)
for tensors in [[entry("F8_E4M3")], [entry(shape=(-2,))], [entry(shape=(3,))], [entry(shape=(2**62, 2**62))],
                [entry(offsets=(2, 0))], [entry(offsets=(1, 3))], [entry(), entry()], [entry(shape=(1,), offsets=(0, 1))],
                [entry("BOOL")], [entry(shape=(9,), offsets=(0, 9))], [entry(shape=(1,) * 12 + (2,))]]:
    refusal({f"t{i}": tensor for i, tensor in enumerate(tensors)}, b"\x01\x02")
refusal({"t": entry(shape=(0, 2**62, 2**62), offsets=(0, 0))})
for start in (b"PK\x03\x04" + bytes(60), b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9", b"version https://git-lfs"):
    with open("bad", "wb") as file:
        file.write(start)
    print(raises(RuntimeError, weft.load, "bad"))
raises(IsADirectoryError, weft.load, ".")

weft.save([1], "old")
cycle = []
cycle.append(cycle)
for value in [{"a": [weft.ones(1), {1}]}, {(1, 2): 3}, weft.nn.Linear(1, 1), cycle, [weft.ones(1, device="meta")]]:
    print(raises((TypeError, ValueError, RuntimeError), weft.save, value, "old"))
raises(FileNotFoundError, weft.save, [1], "missing/new")
raises(IsADirectoryError, weft.save, [1], ".")
print(weft.load("old"), sorted(os.listdir(".")))
