"""Writing a checkpoint: ranks tell what they hold, each writes its share under a new name, and rank 0 commits the index."""

import math
import os

import weft
from weft.distributed._shards import local_box, local_of, settled
from weft.distributed.checkpoint import _format
from weft.distributed.checkpoint._team import CheckpointException
from weft.distributed.checkpoint._tree import Tree, lists_parameters


def save(state: dict, folder: str, team: Team) -> None:
    action, held = f"save the checkpoint '{folder}'", {}
    offers = team.run(action, lambda: _offer(state, held))
    generation = team.run_on_first(action, lambda: _next_generation(folder))
    # Every rank comes to the same plan, so a disagreement that it finds is an error on all of them.
    plan = {}
    team.run(action, lambda: plan.update(_plan([offer["tensors"] for offer in offers], generation)))
    try:
        checksums = team.run(action, lambda: _write_share(held, plan, folder, _format.shard_name(generation, team.rank)))
        team.run_on_first(action, lambda: _commit(folder, plan, [offer["values"] for offer in offers], checksums, generation))
    except CheckpointException:
        team.run_on_first(action, lambda: _remove_failed_saves(folder))
        raise


def _offer(state: dict, held: dict) -> dict:
    """Describes this rank's part of the state, and puts its tensors in `held`."""
    tensors, values = {}, {}
    for key, value in Tree(state).leaves.items():
        if not weft.is_tensor(value):
            values[key] = _format.encode(value, key)
            continue
        if value.device.type == "meta":
            raise RuntimeError(f"'{key}' is on meta, so it has no data")
        value = settled(value.detach())
        held[key] = local_of(value)
        tensors[key] = [_format.dtype_name(value.dtype), list(value.shape), *local_box(value)]
    return {"tensors": tensors, "values": values}


def _next_generation(folder: str) -> int:
    os.makedirs(folder, exist_ok=True)
    generation = 1 + max([_format.generation_of(name) or 0 for name in os.listdir(folder)], default=0)
    _remove_failed_saves(folder)
    return generation


def _remove_failed_saves(folder: str) -> None:
    """What they left would otherwise keep a full disk full."""
    try:
        has_index = os.path.exists(os.path.join(folder, _format.INDEX))
        tensors = _format.read_index(folder)["tensors"] if has_index else {}
        files = {chunk["file"] for entry in tensors.values() for chunk in entry["chunks"]}
        _remove_all_but(folder, {_format.generation_of(name) for name in files})
    except (OSError, ValueError):
        pass  # Where the index cannot be read, any shard may be one of its own.


def _remove_all_but(folder: str, generations: set[int]) -> None:
    for name in os.listdir(folder):
        is_draft = name == _format.INDEX_DRAFT or (name.startswith(".weft-") and name.endswith(".tmp"))
        if is_draft or _format.generation_of(name) not in (None, *generations):
            os.remove(os.path.join(folder, name))


def _plan(offers: list[dict], generation: int) -> dict:
    """The index's table of tensors. A chunk that several ranks hold is written by the first of them."""
    tensors, planned = {}, set()
    for rank, offer in enumerate(offers):
        for key, (dtype, shape, offsets, sizes) in offer.items():
            entry = tensors.setdefault(key, {"dtype": dtype, "shape": shape, "chunks": []})
            if (entry["dtype"], entry["shape"]) != (dtype, shape):
                raise ValueError(f"'{key}' is {dtype}{shape} on rank {rank}, and {entry['dtype']}{entry['shape']} on another")
            if math.prod(sizes) > 0 and (key, *offsets, *sizes) not in planned:
                planned.add((key, *offsets, *sizes))
                entry["chunks"].append({"file": _format.shard_name(generation, rank), "offsets": offsets, "sizes": sizes})
    for key, entry in tensors.items():
        if not _format.is_complete(entry):
            raise ValueError(f"the parts of '{key}' that the ranks hold do not make up the tensor")
    return tensors


def _write_share(held: dict, plan: dict, folder: str, name: str) -> dict:
    share = {key: tensor for key, tensor in held.items() if name in [chunk["file"] for chunk in plan[key]["chunks"]]}
    if share:
        weft.save(share, os.path.join(folder, name))
    return {name: {key: _format.checksum(tensor) for key, tensor in share.items()}}


def _commit(folder: str, tensors: dict, offered_values: list[dict], checksums: list[dict], generation: int) -> None:
    by_file = {name: sums for share in checksums for name, sums in share.items()}
    for key, entry in tensors.items():
        for chunk in entry["chunks"]:
            chunk["checksum"] = by_file[chunk["file"]][key]
    for name, sums in by_file.items():
        if sums and not os.path.exists(os.path.join(folder, name)):
            raise FileNotFoundError(f"rank 0 cannot see '{name}': the folder must be on a file system that all ranks share")
    _format.write_index(folder, tensors, _merge_values(offered_values))
    _remove_all_but(folder, {generation})


def _merge_values(offers: list[dict]) -> dict:
    """The first rank's value stands for all, as a replicated tensor's does."""
    values = {}
    for offer in offers:
        for key, value in offer.items():
            if key not in values:
                values[key] = value
            elif lists_parameters(key):
                values[key] = list(dict.fromkeys(values[key] + value))
    return values
