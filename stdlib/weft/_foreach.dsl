"""PyTorch's `_foreach_` ops, which apply an op to lists of tensors. Compiling fuses them, so here they are loops."""

import weft

_OPS = "abs add addcdiv addcmul clamp_max clamp_min div exp lerp mul neg pow reciprocal sign sqrt sub".split()


def _over_lists(method: str) -> Callable:
    def run(tensors: Sequence[Tensor], *operands: object, **named: object) -> Sequence[Tensor]:
        """A list among the operands has an item for each tensor. Anything else serves them all."""
        columns = [given if isinstance(given, (list, tuple)) else [given] * len(tensors) for given in operands]
        if not tensors or any([len(column) != len(tensors) for column in columns]):
            raise RuntimeError(f"_foreach_{method} takes lists of one length, with at least one tensor")
        results = []
        for tensor, *row in zip(tensors, *columns):
            # These take their factor by position, and the methods take it by name.
            factor = {"value": row.pop()} if method.startswith("addc") and len(row) == 3 else {}
            results.append(getattr(tensor, method)(*row, **factor, **named))
        return tensors if method.endswith("_") else tuple(results)

    return run


def _norm(tensors: Sequence[Tensor], ord: float = 2, dtype: dtype | None = None) -> tuple[Tensor, ...]:
    return tuple([tensor.norm(ord, dtype=dtype) for tensor in tensors])


weft._foreach_norm = _norm
for _method in _OPS + [op + "_" for op in _OPS] + ["copy_", "zero_"]:
    setattr(weft, "_foreach_" + _method, _over_lists(_method))
