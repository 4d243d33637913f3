# A stored checkpoint of format version 1, which three ranks wrote from `state`, loads whole, as does one written now.
# native
import os

import weft
import weft.distributed as dist
import weft.distributed.checkpoint as checkpoint
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import Shard, distribute_tensor

mesh = init_device_mesh("cpu", (dist.get_world_size(),))
values = {
    "numbers": [None, True, 2**62, 0.1, float("-inf")],
    "texts": ("näme", b"\0\xff", weft.bfloat16),
    "set": {1, 2},
}
tensors = {
    "rows": weft.arange(8.0).view(4, 2) / 3,
    "columns": weft.arange(-5, 5).view(2, 5).bfloat16(),
    "count": weft.tensor(2**60 + 1),
    "mask": weft.tensor([True, False, True]),
    "bytes": weft.tensor([-3, 4, 5], dtype=weft.int8),
    "none": weft.empty(0, 3),
}
state = {"values": values, "tensors": dict(tensors), "pair": (tensors["count"], 7)}
for name, dim in (("rows", 0), ("columns", 1)):
    state["tensors"][name] = distribute_tensor(tensors[name], mesh, [Shard(dim)])
checkpoint.save(state, checkpoint_id="fresh")

for folder in (os.path.join(os.path.dirname(__file__), "stored_version_1"), "fresh"):
    blanks = {name: weft.zeros_like(tensor) for name, tensor in tensors.items()}
    loaded = {"values": dict.fromkeys(values), "tensors": blanks, "pair": (weft.empty((), dtype=weft.int64, device="meta"), 0)}
    checkpoint.load(loaded, checkpoint_id=folder)
    assert loaded["values"] == values and loaded["pair"] == (2**60 + 1, 7), loaded
    assert all([weft.equal(blanks[name], tensor) for name, tensor in tensors.items()]), blanks
print("ok")
