"""Cutting a batch into micro-batches, and joining their results.

A spec has the nesting of the value that it describes, and one spec may stand for a whole container.
"""

import functools

import weft
from weft._lacking import missing_names


class TensorChunkSpec:
    """Says that a tensor is cut, or joined, along `split_dim`."""

    def __init__(self, split_dim: int) -> None:
        self.split_dim = split_dim

    def __repr__(self) -> str:
        return f"TensorChunkSpec({self.split_dim})"

    @staticmethod
    def from_tuple(chunk_dims: tuple[int, ...]) -> tuple[TensorChunkSpec, ...]:
        return tuple([TensorChunkSpec(dim) for dim in chunk_dims])

    @staticmethod
    def from_dict(chunk_dims: dict[str, int]) -> dict[str, TensorChunkSpec]:
        return {name: TensorChunkSpec(dim) for name, dim in chunk_dims.items()}


class _Replicate:
    """Says that every micro-batch has the whole value. So does None inside a spec."""


class _CustomReducer:
    """Says that the micro-batches' results are folded by `reduce_fn`, starting from `init_value`."""

    def __init__(self, init_value: object, reduce_fn: Callable[[object, object], object]) -> None:
        self.init_value, self.reduce_fn = init_value, reduce_fn


sum_reducer = _CustomReducer(0.0, lambda total, value: total + value)
_ROWS = TensorChunkSpec(0)


def _keys(container: dict | list | tuple) -> list:
    return list(container) if isinstance(container, dict) else list(range(len(container)))


def _rebuild(like: dict | list | tuple, items: list) -> dict | list | tuple:
    if isinstance(like, dict):
        return dict(zip(like, items))
    return type(like)(*items) if hasattr(like, "_fields") else type(like)(items)


def _is_container(value: object) -> bool:
    return isinstance(value, (dict, list, tuple)) or hasattr(value, "_fields")


def _inner_specs(container: dict | list | tuple, spec: object, name: str) -> list[tuple[object, object]]:
    """Each key of `container`, with its spec."""
    if not _is_container(spec):
        return [(key, spec) for key in _keys(container)]
    if set(_keys(spec)) != set(_keys(container)):
        raise ValueError(f"{name} has the entries {_keys(container)}, but its spec has {_keys(spec)}")
    return [(key, spec[key]) for key in _keys(container)]


def _split(value: object, spec: object, chunks: int, name: str) -> list:
    if _is_container(value):
        columns = [_split(value[key], inner, chunks, f"{name}[{key!r}]") for key, inner in _inner_specs(value, spec, name)]
        return [_rebuild(value, [column[i] for column in columns]) for i in range(chunks)]
    if spec is None or spec is _Replicate or isinstance(spec, _Replicate) or not weft.is_tensor(value):
        return [value] * chunks
    if not isinstance(spec, TensorChunkSpec):
        raise TypeError(f"the spec of {name} must be a TensorChunkSpec or None, not {type(spec).__name__}")
    dim = spec.split_dim
    if not -value.dim() <= dim < value.dim() or value.shape[dim] < chunks:
        raise ValueError(f"{name} has the shape {list(value.shape)}, too small for {chunks} micro-batches along dimension {dim}")
    return list(weft.tensor_split(value, chunks, dim))


def split_batch(value: object, spec: object, chunks: int, name: str) -> list:
    """With no spec, every tensor is cut along its first dimension. The longer pieces come first."""
    return _split(value, _ROWS if spec is None else spec, chunks, name)


def split_args_kwargs_into_chunks(
    args: tuple, kwargs: dict | None, chunks: int, args_chunk_spec: tuple | None = None, kwargs_chunk_spec: dict | None = None
) -> tuple[list[tuple], list[dict]]:
    # A rank that gets its inputs from another stage may share the specs of one that does not.
    return (
        split_batch(args, args_chunk_spec if args else None, chunks, "args"),
        split_batch(kwargs or {}, kwargs_chunk_spec if kwargs else None, chunks, "kwargs"),
    )


def _merge(chunks: list, spec: object, name: str) -> object:
    first = chunks[0]
    if _is_container(first):
        specs = _inner_specs(first, spec, name)
        return _rebuild(first, [_merge([chunk[key] for chunk in chunks], inner, f"{name}[{key!r}]") for key, inner in specs])
    if isinstance(spec, _CustomReducer):
        return functools.reduce(spec.reduce_fn, chunks, spec.init_value)
    if isinstance(spec, TensorChunkSpec) and weft.is_tensor(first):
        if first.dim() == 0:
            raise RuntimeError(f"{name} has no dimension to join along: pass output_merge_spec, or return_outputs=False")
        return weft.cat(chunks, spec.split_dim)
    if not all([weft.equal(chunk, first) if weft.is_tensor(first) else chunk == first for chunk in chunks]):
        raise ValueError(f"{name} is not joined along a dimension, so it must be the same in every micro-batch")
    return first


def merge_chunks(chunks: list, chunk_spec: object) -> object:
    """With no spec, every tensor is joined along its first dimension."""
    return _merge(chunks, _ROWS if chunk_spec is None else chunk_spec, "the output")


__getattr__ = missing_names("weft.distributed.pipelining.microbatch")
