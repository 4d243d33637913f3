"""Matrix products. A shard of the inner size gives a partial sum."""

from weft.distributed.tensor._rules.table import rule
from weft.distributed.tensor._strategy import Scheme, broadcast_labels, run_scheme

_INNER = "inner"


def _product_labels(left: Sequence[int], right: Sequence[int], result: Sequence[int]) -> list[list]:
    """For `matmul` on these shapes. The result's dimensions are labelled by their numbers."""
    batch = len(result) - (len(left) > 1) - (len(right) > 1)
    rows, columns = [batch] if len(left) > 1 else [], [len(result) - 1] if len(right) > 1 else []
    return [
        broadcast_labels(left[:-2], result[:batch]) + rows + [_INNER],
        broadcast_labels(right[:-2], result[:batch]) + [_INNER] + columns,
    ]


@rule("__matmul__ __rmatmul__ bmm dot matmul mm mv")
def _matmul(call: Call) -> object:
    if call.meta() is NotImplemented:
        return NotImplemented
    order = -1 if call.name == "__rmatmul__" else 1
    left, right = call.operands[::order]
    labels = _product_labels(left.shape, right.shape, call.meta().shape)[::order]
    return run_scheme(call, Scheme(labels, list(range(call.meta().ndim)), linear=[(0,), (1,)]))


@rule("addmm baddbmm")
def _add_product(call: Call) -> DTensor:
    shape, (addend, left, right) = call.meta().shape, call.operands[:3]
    labels = [broadcast_labels(addend.shape, shape), *_product_labels(left.shape, right.shape, shape)]
    return run_scheme(call, Scheme(labels + [[]] * (len(call.operands) - 3), list(range(len(shape))), addends=[0]))


@rule("outer")
def _outer(call: Call) -> DTensor:
    call.meta()
    return run_scheme(call, Scheme([[0], [1]], [0, 1], linear=[(0,), (1,)]))


@rule("linear")
def _linear(call: Call) -> DTensor:
    """A sharded weight stays where it is: the input comes to it, as tensor parallelism means."""
    shape, (x, weight), biases = call.meta().shape, call.operands[:2], call.operands[2:]
    labels = [list(range(x.ndim - 1)) + [_INNER], [len(shape) - 1, _INNER][-weight.ndim :]]
    labels += [broadcast_labels(bias.shape, shape) for bias in biases]
    addends = [2] if biases else []
    return run_scheme(call, Scheme(labels, list(range(len(shape))), linear=[(0,), (1,)], addends=addends, anchor=1))


def _term_labels(term: str, ndim: int) -> list[object]:
    """The dimensions under an ellipsis count from the right, since they broadcast."""
    before, dots, after = term.partition("...")
    return [*before, *range(len(before) + len(after) - ndim if dots else 0, 0), *after]


@rule("einsum")
def _einsum(call: Call) -> DTensor:
    whole, equation = call.meta(), call.arguments["equation"].replace(" ", "")
    terms, arrow, output = equation.partition("->")
    if not arrow:
        output = "..." + "".join(sorted([letter for letter in terms if letter.isalpha() and terms.count(letter) == 1]))
    labels = [_term_labels(term, operand.ndim) for term, operand in zip(terms.split(","), call.operands)]
    # A label cannot be sharded where it picks a diagonal, or is broadcast.
    sizes, fixed = {}, set()
    for own, operand in zip(labels, call.operands):
        for label, size in zip(own, operand.shape):
            if own.count(label) > 1 or sizes.setdefault(label, size) != size:
                fixed.add(label)
    labels = [[None if label in fixed else label for label in own] for own in labels]
    return run_scheme(call, Scheme(labels, _term_labels(output, whole.ndim), linear=[(i,) for i in range(len(labels))]))
