# Repeats, flips, rolls, triangles and padding with odd arguments, no elements and no dimensions.
import weft
import weft.nn.functional as F
from probing import counting, probe

probe(
    "repeat", [counting(2, 3)],
    lambda x: x.repeat(2, 1), lambda x: x.repeat((2, 1, 2)), lambda x: x.repeat(2), lambda x: x.detach().repeat(0, 2),
    lambda x: x.repeat(-1, 1), lambda x: x.T.repeat(1, 2), lambda x: x.repeat(1, 1), lambda x: x[0, 0].repeat(3),
    lambda x: x[0, 0].repeat(()), lambda x: x[:0].repeat(2, 2), lambda x: x.tile(2), lambda x: x.tile((2, 1, 1)),
    lambda x: x.view(2, 1, 1, 1, 1, 1, 3).expand(2, 2, 2, 2, 2, 2, 3).detach().repeat([2] * 7).sum(),
)

probe(
    "repeat_interleave", [counting(2, 3)],
    lambda x: x.repeat_interleave(2), lambda x: x.repeat_interleave(2, 0), lambda x: x.T.repeat_interleave(2, dim=-1),
    lambda x: x.repeat_interleave(0, 1), lambda x: x.repeat_interleave(-1),
    lambda x: x.repeat_interleave(weft.tensor([2, 0, 1]), 1), lambda x: x.repeat_interleave(weft.tensor([2]), 1),
    lambda x: x.repeat_interleave(weft.tensor(2), 0), lambda x: x.repeat_interleave(weft.tensor([1, 2]), 1),
    lambda x: x[0, 0].repeat_interleave(2), lambda x: x.repeat_interleave(weft.tensor([1, -1]), 0),
    lambda x: x.repeat_interleave(weft.tensor([1, 2]), 0, output_size=3),
    lambda x: x.repeat_interleave(weft.tensor([1, 2]), 0, output_size=4),
    lambda x: x.repeat_interleave(weft.tensor([1.0, 2.0]), 0),
    lambda x: weft.repeat_interleave(weft.tensor([0, 2, 0, 1]).int()),
    lambda x: x[:0].repeat_interleave(weft.tensor([]).long(), 0), lambda x: x.repeat_interleave(1, 0),
    lambda x: x.repeat_interleave(weft.tensor([[1, 2]]), 0), lambda x: x.repeat_interleave(weft.tensor([0, 0]), 0),
)

probe(
    "flip", [counting(2, 3)],
    lambda x: x.flip(0), lambda x: x.flip(0, 1), lambda x: weft.flip(x, dims=[-1]), lambda x: x.T.flip(1),
    lambda x: x.flip(()), lambda x: x.flip(0, 0), lambda x: x.flip(2), lambda x: x[:0].flip(0),
    lambda x: x[0, 0].flip(0), lambda x: x.fliplr(), lambda x: weft.flipud(x), lambda x: x[0].fliplr(),
    lambda x: reversed(x), lambda x: (x > 0).flip(1), lambda x: x.roll(1), lambda x: x.roll(-7, 1),
    lambda x: x.roll((1, 2), (0, 1)), lambda x: x.roll((1, 1), (1, 1)), lambda x: x.roll((1, 2)),
    lambda x: x.roll(1, (0, 1)), lambda x: x[:0].roll(1, 0), lambda x: x[0, 0].roll(1), lambda x: x.roll(1, 2),
    lambda x: x.detach().roll(2**40, 1), lambda x: x.roll(shifts=0, dims=0),
)

probe(
    "triangle", [counting(3, 4)],
    lambda x: x.tril(), lambda x: x.triu(), lambda x: x.tril(-1), lambda x: x.triu(diagonal=2), lambda x: x.tril(99),
    lambda x: x.triu(-(2**62)), lambda x: x.T.tril(), lambda x: x.tril_(1), lambda x: x[0].tril(),
    lambda x: (x > 0).triu(), lambda x: x.view(2, 2, 3).tril(), lambda x: x[:0].triu(),
    lambda x: weft.full((2, 2), -weft.inf).triu(1), lambda x: x.trace(), lambda x: x.int().trace(),
    lambda x: weft.tril_indices(3, 2), lambda x: weft.triu_indices(2, 3, 1), lambda x: x[:2].diag_embed(),
    lambda x: x[0].diag_embed(-1), lambda x: x[:2].diag_embed(0, 2, 0),
    lambda x: weft.block_diag(x[:2, :1], x[0], x[2, 2]), lambda x: x.fill_diagonal_(7),
    lambda x: x[0].fill_diagonal_(7), lambda x: x.diff(), lambda x: x.diff(2, 0), lambda x: (x > 0).diff(),
    lambda x: x.diff(prepend=x[:, 2:], append=x),
)

probe(
    "pad", [counting(1, 2, 3)],
    lambda x: F.pad(x, (1, 2)), lambda x: F.pad(x, [0, 1, 1, 0], value=7), lambda x: F.pad(x, (-1, 2)),
    lambda x: F.pad(x, (-2, -1)), lambda x: F.pad(x, (-2, -2)), lambda x: F.pad(x, (-4, 3)), lambda x: F.pad(x, (1,)),
    lambda x: F.pad(x, (0,) * 8), lambda x: F.pad(x, ()), lambda x: F.pad(x, (0, 0)),
    lambda x: F.pad(x[:, :0], (0, 0, 1, 1)), lambda x: F.pad(x.long(), (1, 0), value=2.7),
    lambda x: F.pad(x > 0, (1, 0), value=True), lambda x: F.pad(x.to(weft.int8), (1, 0), value=300),
    lambda x: F.pad(x, (2, 1), "reflect"), lambda x: F.pad(x, (3, 0), "reflect"),
    lambda x: F.pad(x, (4, 1), mode="replicate"), lambda x: F.pad(x, (1, 3), "circular"),
    lambda x: F.pad(x, (4, 0), "circular"), lambda x: F.pad(x, (1, 0, 0, 1), "reflect"),
    lambda x: F.pad(x, (-1, 1), "replicate"), lambda x: F.pad(x, (1, 1), "edge"),
    lambda x: F.pad(x, (1, 1), "reflect", 1.0), lambda x: F.pad(x, (-1, 1), "circular"),
    lambda x: F.pad(x, (1, -1), "reflect"),
)
