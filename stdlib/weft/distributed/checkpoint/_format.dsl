"""The files of a checkpoint: an index in JSON, and a safetensors file for each rank that has something to store."""

import json
import math
import os
from _os import sync_folder

import weft

NAME, VERSION = "weft-checkpoint", 1
INDEX, INDEX_DRAFT = "index.json", "index.json.tmp"

_WORDS = {1: weft.uint8, 2: weft.uint16, 4: weft.int32, 8: weft.int32}
_WORDS_AT_ONCE = 1 << 20


def shard_name(generation: int, rank: int) -> str:
    return f"shard-{generation}-{rank}.safetensors"


def generation_of(name: str) -> int | None:
    """The number of the save that wrote a file, or None if it is no shard."""
    parts = name.removesuffix(".safetensors").split("-")
    is_shard = name.endswith(".safetensors") and len(parts) == 3 and parts[0] == "shard"
    return int(parts[1]) if is_shard and parts[1].isdecimal() and parts[2].isdecimal() else None


def dtype_name(dtype: dtype) -> str:
    return str(dtype).removeprefix("torch.")


def checksum(tensor: Tensor) -> int:
    """The sum of a tensor's words, taken in blocks to bound the memory."""
    flat = tensor.contiguous().view(-1)
    words = flat if flat.dtype is weft.bool or flat.numel() == 0 else flat.view(_WORDS[flat.element_size()])
    total = 0
    for block in words.split(_WORDS_AT_ONCE):
        total = (total + block.long().sum().item()) % 2**32
    return total


def encode(value: object, key: str) -> object:
    """A plain value as JSON holds it. What JSON would change or lacks becomes an object whose one key names the type."""
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, weft.dtype):
        return {"dtype": dtype_name(value)}
    if isinstance(value, list):
        return [encode(item, key) for item in value]
    if isinstance(value, dict):
        return {"dict": [encode(list(pair), key) for pair in value.items()]}
    if isinstance(value, (tuple, set)):
        return {"tuple" if isinstance(value, tuple) else "set": encode(list(value), key)}
    raise TypeError(f"'{key}' holds a {type(value).__name__}, which is neither a tensor nor a plain value")


_DECODERS = {
    "float": float,
    "bytes": bytes.fromhex,
    "dtype": lambda name: getattr(weft, name),
    "dict": dict,
    "tuple": tuple,
    "set": set,
}


def decode(stored: object) -> object:
    if isinstance(stored, list):
        return [decode(item) for item in stored]
    if isinstance(stored, dict):
        [(kind, contents)] = stored.items()
        return _DECODERS[kind](decode(contents))
    return stored


def write_index(folder: str, tensors: dict, values: dict) -> None:
    """Renaming the new index into place is the one step at which a save takes effect."""
    draft = os.path.join(folder, INDEX_DRAFT)
    with open(draft, "w", encoding="utf-8") as file:
        file.write(json.dumps({"format": NAME, "version": VERSION, "tensors": tensors, "values": values}) + "\n")
        file.flush()
        os.fsync(file.fileno())
    os.replace(draft, os.path.join(folder, INDEX))
    sync_folder(folder or ".")


def read_index(folder: str) -> dict:
    path = os.path.join(folder, INDEX)
    if not os.path.isdir(folder):
        raise FileNotFoundError(f"there is no folder '{folder}'")
    if not os.path.exists(path):
        if os.path.exists(os.path.join(folder, ".metadata")):
            raise NotImplementedError(f"'{folder}' is PyTorch's checkpoint, and its index is a pickle")
        raise FileNotFoundError(f"'{path}' is missing, so no save into this folder has finished")
    try:
        with open(path, encoding="utf-8") as file:
            index = json.load(file)
    except ValueError as error:
        raise ValueError(f"'{path}' is damaged: {error}") from None
    if not isinstance(index, dict) or index.get("format") != NAME:
        raise ValueError(f"'{path}' is not the index of a Weft checkpoint")
    if index.get("version") != VERSION:
        raise ValueError(f"'{path}' has format version {index.get('version')}, and this Weft reads version {VERSION}")
    if not isinstance(index.get("tensors"), dict) or not isinstance(index.get("values"), dict):
        raise ValueError(f"'{path}' is damaged: it lacks its table of tensors or of values")
    for key, entry in index["tensors"].items():
        if not is_complete(entry):
            raise ValueError(f"'{path}' is damaged: the chunks of '{key}' do not make up the tensor")
    return index


def is_complete(entry: dict) -> bool:
    """Whether a tensor's entry names shard files only, and chunks that lie inside the tensor and add up to its size."""
    try:
        for chunk in entry["chunks"]:
            extents = zip(chunk["offsets"], chunk["sizes"], entry["shape"], strict=True)
            if generation_of(chunk["file"]) is None or not all([0 <= at <= at + n <= size for at, n, size in extents]):
                return False
        return sum([math.prod(chunk["sizes"]) for chunk in entry["chunks"]]) == math.prod(entry["shape"])
    except (AttributeError, KeyError, TypeError, ValueError):
        return False
