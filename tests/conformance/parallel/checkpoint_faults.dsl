# A save or load that fails on one rank names the cause on all of them, and changes neither the state nor the checkpoint.
# ranks: 2
# native
import os

import weft
import weft.distributed as dist
import weft.distributed.checkpoint as checkpoint
from ranks import DEVICE, RANK, WORLD, close, say
from support import fill, raises
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import Shard, distribute_tensor

mesh = init_device_mesh(DEVICE, (WORLD,))
table = fill(6, 4)


def state_of(table, turn):
    return {"table": distribute_tensor(table, mesh, [Shard(0)]), "turn": turn}


def refused(words, action, state, folder="run"):
    message = raises(checkpoint.CheckpointException, lambda: action(state, checkpoint_id=folder))
    assert all([word in message for word in words]), message


def rewrite(path, change):
    with open(path, "rb") as file:
        contents = file.read()
    with open(path, "wb") as file:
        file.write(change(contents))


def damaged(name, change, *words):
    folder = f"damaged {len(os.listdir())}"
    dist.barrier()
    checkpoint.save(state_of(table, 1), checkpoint_id=folder)
    if RANK == 0:
        os.remove(f"{folder}/{name}") if change is None else rewrite(f"{folder}/{name}", change)
    dist.barrier()
    state = state_of(table * 0, 0)
    refused([name, *words], checkpoint.load, state, folder)
    assert state["turn"] == 0 and not state["table"].to_local().any()


shard = "shard-1-1.safetensors"
damaged(shard, None, "No such file", "rank 1")
damaged(shard, lambda contents: contents[:-4], "rank 1")
damaged(shard, lambda contents: contents[:-4] + b"\0\0\0\0", "checksum", "'table'")
damaged("index.json", None, "missing")
damaged("index.json", lambda contents: contents[:40], "damaged")
damaged("index.json", lambda contents: b"[]", "not the index")
damaged("index.json", lambda contents: contents.replace(b'"version": 1', b'"version": 2'), "version 2")
damaged("index.json", lambda contents: contents.replace(b"[3, 0]", b"[4, 0]"), "'table'")
damaged("index.json", lambda contents: contents.replace(b'"shard-1-1', b'"../shard-1-1'), "'table'")

checkpoint.save(state_of(table, 1), checkpoint_id="run")
refused(["nowhere"], checkpoint.load, {}, "nowhere")
refused(["'other'", "rank 1"], checkpoint.load, {"other" if RANK else "turn": 0})
refused(["[6, 4]", "[4, 6]"], checkpoint.load, {"table": table.T})
refused(["'table'", "tensor"], checkpoint.load, {"table": 3})
refused(["'a.b'", "function", "rank 1"], checkpoint.save, {"a": {"b": refused if RANK else 0}})
refused(["'a.b'", "two"], checkpoint.save, {"a": {"b": 1}, "a.b": 2})
refused(["'ragged'", "rank 1"], checkpoint.save, {"ragged": weft.zeros(1 + RANK)})
refused(["'hollow'", "meta"], checkpoint.save, {"hollow": weft.empty(2, device="meta")})
refused(["index.json"], checkpoint.save, {"turn": 2}, "run/index.json")

state = state_of(table * 0, 0)
checkpoint.load(state, storage_reader=checkpoint.FileSystemReader("run"))
close(state["table"], table, "table", 0)
assert state["turn"] == 1

# A save takes the place of the one before, even while that one's tensors are in use.
checkpoint.save(state, storage_writer=checkpoint.FileSystemWriter("run"))
assert sorted(os.listdir("run")) == ["index.json", "shard-2-0.safetensors", "shard-2-1.safetensors"]
say("ok")
