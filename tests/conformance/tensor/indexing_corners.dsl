# Subscripts and the named indexing ops with odd arguments, no elements and no dimensions.
import weft
from probing import counting, probe

T = weft.tensor


def put(x, key, value):
    x[key] = value
    return x * 1


def increase(x, key):
    x[key] += 1
    return x * 1

probe(
    "basic", [counting(2, 3, 4)],
    lambda x: x[-1], lambda x: x[2], lambda x: x[-3], lambda x: x[0, 0, 0, 0], lambda x: x[...], lambda x: x[()],
    lambda x: x[None, ..., None, 1], lambda x: x[..., 0, ...], lambda x: x[1:0], lambda x: x[-9:9], lambda x: x[:, 5:],
    lambda x: x[:, :-9], lambda x: x[:, 1::2, ::3], lambda x: x[::-1], lambda x: x[::0],
    lambda x: x[-(2**63 - 1):2**63 - 1], lambda x: x[1.0], lambda x: x[0.5:], lambda x: x["a"], lambda x: x[T(1)],
    lambda x: x[T(2)], lambda x: x[T(-1).int(), T(1):T([3])], lambda x: x[T(1.0)], lambda x: x[0, 0, 0][0],
    lambda x: x[0, 0, 0][:], lambda x: x[0, 0, 0][None], lambda x: x[True], lambda x: x[False], lambda x: x[0, True],
    lambda x: x[T(True), 1], lambda x: x[:, -2:-1, -1:-3], lambda x: x[x.shape[0] - 1, x.shape[1] // 2:],
    lambda x: x[2**63 - 1],
)

probe(
    "arrays", [counting(2, 3, 4)],
    lambda x: x[[1, 1]], lambda x: x[[]], lambda x: x[:, []], lambda x: x[[0, 1], [2, -1]],
    lambda x: x[[0, 1], :, [3, 0]], lambda x: x[:, [[0], [2]], [1, 3]], lambda x: x[0, :, [1, 2]],
    lambda x: x[[1], 0, [1, 2]], lambda x: x[[1], None, [0, 2]], lambda x: x[..., (0, 3)],
    lambda x: x[range(2), range(2)], lambda x: x[[0, 1], [0, 1, 2]], lambda x: x[[2]], lambda x: x[:, [-4]],
    lambda x: x[T([1]).int()], lambda x: x[T([1.0])], lambda x: x[T([1]).to(weft.int8)], lambda x: x[[T(0), T(1)]],
    lambda x: x[:0][[0]], lambda x: x[:0, [1]], lambda x: x[[0], ..., [1]], lambda x: x.mT[[1, 0]].contiguous(),
    lambda x: x[T([[1, 0]]), 1:, T([2])], lambda x: x[[[0, 1], [1, 2]]], lambda x: x[[0], True],
    lambda x: x[T([2**62])], lambda x: x[:, [0.0, 1.0]],
)

probe(
    "masks", [counting(2, 3, 4)],
    lambda x: x[x > 40], lambda x: x[x > 999], lambda x: x[x[..., 0] > 0], lambda x: x[:, x[0] > 40],
    lambda x: x[[True, False]], lambda x: x[T([True])], lambda x: x[..., x[0] > 0, :],
    lambda x: x[x[:, 0, 0] > 0, [0, 2]], lambda x: x[1, x[0, :, 0] > 0, 1:], lambda x: x[T([1, 0]).byte()],
    lambda x: x[0, 0, 0][T(True)], lambda x: x[:0][x[:0] > 0],
    lambda x: x[x[:, 0, 0] > 0][..., :2].view(-1, x.size(1), 1, 2), lambda x: x[x[..., 0] > 0].T.unflatten(0, (2, -1)),
    lambda x: x[x[..., 0] > 0].T.flatten(), lambda x: (x > 50).nonzero().contiguous(),
    lambda x: (x > 50).nonzero(as_tuple=True), lambda x: x[0, 0, 0].nonzero(),
    lambda x: x[0, 0, 0].nonzero(as_tuple=True), lambda x: x[:0].nonzero(),
    lambda x: T([0.0, weft.nan, -0.0]).nonzero(), lambda x: weft.where(x[0] > 50),
    lambda x: x.masked_select(x[0, 0] > 20), lambda x: x[0, 0, 0].masked_select(T([True, True])),
    lambda x: x.masked_select(x), lambda x: x.masked_select(T([True, False])),
    lambda x: (x[0].T > 50).argwhere().contiguous(), lambda x: x[0].masked_scatter(x[0] > 30, x[1]),
    lambda x: x.masked_scatter_(x > 30, x[0, 0].clone()),
)

probe(
    "writes", [counting(3, 4), counting(4)],
    lambda x, v: put(x, 1, v), lambda x, v: put(x, ..., v), lambda x, v: put(x, (slice(None), 0), v),
    lambda x, v: put(x, 0, v[None, None]), lambda x, v: put(x, None, 2), lambda x, v: put(x, (0, 0), v[:1]),
    lambda x, v: put(x, (0, 0), v[1]), lambda x, v: put(x, 3, 0), lambda x, v: put(x, 0, v.double()),
    lambda x, v: put(x, 0, [1, 2, 3, 4]), lambda x, v: put(x, 0, None), lambda x, v: put(x, False, 1),
    lambda x, v: put(x, True, v), lambda x, v: put(x, [2, 0], v), lambda x, v: put(x, [2, 0], v.double()),
    lambda x, v: put(x, [2, 0], v[:3]), lambda x, v: put(x, ([0, 1, 2, 0], [0, 1, 2, 3]), v),
    lambda x, v: put(x, [0, 3], 0), lambda x, v: put(x, [], v), lambda x, v: put(x, x > 20, 0),
    lambda x, v: put(x, x > 20, v[1]), lambda x, v: put(x, x > 20, v[:1]), lambda x, v: put(x, x > 20, v[:2]),
    lambda x, v: put(x, x > 20, -x[x > 20]), lambda x, v: put(x, x[:, 0] > 0, v), lambda x, v: put(x, (1, v > 0), 9),
    lambda x, v: put(x.long(), 0, 2.7), lambda x, v: put(x.long(), [0], 2.7), lambda x, v: put(x > 0, 0, 5),
    lambda x, v: put(x.to(weft.int8), 0, 300), lambda x, v: put(x.long(), 0, weft.nan),
    lambda x, v: put(x.half(), 0, 1e9), lambda x, v: put(x.half(), x > 0, -1e9),
    lambda x, v: put(x, slice(1, None), x[:-1].clone()), lambda x, v: put(x, [0], v[None, None]),
    lambda x, v: increase(x, [0, 0, 2]), lambda x, v: increase(x, x > 0), lambda x, v: increase(x, (1, slice(2))),
    lambda x, v: put(x.T, ([1, 3], 0), v[:2]), lambda x, v: x.index_put((T([0, 0]),), v, accumulate=True),
    lambda x, v: x.index_put_((T([0]), T([1, 2])), v[:2]), lambda x, v: put(x.detach(), T(1), v),
)

probe(
    "gather", [counting(3, 4)],
    lambda x: x.gather(1, T([[0, 0], [3, 1]])), lambda x: x.gather(-2, T([[2, 0, 1]])),
    lambda x: x.gather(1, T([[4]])), lambda x: x.gather(1, T([[-1]])), lambda x: x.gather(1, T([0])),
    lambda x: x.gather(1, T([[0]] * 4)), lambda x: x.gather(1, T([[1]]).int()), lambda x: x.gather(1, T([[1.0]])),
    lambda x: x.gather(2, T([[0]])), lambda x: x.gather(0, T([[]]).long()), lambda x: x[0, 0].gather(0, T(0)),
    lambda x: x[0].gather(0, T(2)), lambda x: x[0, 0].gather(0, T([0, 0])), lambda x: x[:0].gather(0, T([[0]])),
    lambda x: x.gather(0, T([]).long()), lambda x: x.take(T([[0, -1]])), lambda x: x.take(T([12])),
    lambda x: x.take_along_dim(T([[1]]), 1), lambda x: x.index_select(1, T([3, 3, 0])),
    lambda x: x.index_select(0, T(1)), lambda x: x.index_select(0, T([]).long()), lambda x: x.index_select(0, T([3])),
    lambda x: x.index_select(0, T([-1])), lambda x: x.index_select(0, T([[0]])), lambda x: x.index_select(0, T([0.0])),
    lambda x: x[0, 0].index_select(0, T([0])), lambda x: x.T.index_select(0, T([1, 2]).int()),
    lambda x: x[0].index_select(0, T([4])),
)

probe(
    "scatter", [counting(3, 4), counting(2, 2)],
    lambda x, v: x.scatter(1, T([[0, 2], [3, 1]]), v), lambda x, v: x.scatter(0, T([[2]]), v.detach()),
    lambda x, v: x.scatter(0, T([[2, 0]]), 1.5), lambda x, v: x.scatter(0, T([[2]]), value=4),
    lambda x, v: x.scatter_(1, T([[0, 2], [3, 1]]), src=v), lambda x, v: x.scatter(1, T([[4]]), v),
    lambda x, v: x.scatter(1, T([[-1]]), v), lambda x, v: x.scatter(1, T([[0, 1, 2]]), v),
    lambda x, v: x.scatter(1, T([[0]]), v.double()), lambda x, v: x.scatter(1, T([0]), v),
    lambda x, v: x.scatter(1, T([]).long(), 1), lambda x, v: x[0, 0].scatter(0, T(0), v[0, 1]),
    lambda x, v: x.detach().scatter(1, T([[0, 0]]), 2, reduce="add"), lambda x, v: (x > 0).scatter(1, T([[0]]), True),
    lambda x, v: x.scatter_add(1, T([[0, 0], [3, 3]]), v), lambda x, v: x.scatter_add_(0, T([[1, 1], [1, 1]]), v),
    lambda x, v: x.scatter_add(1, T([[0]]), 1), lambda x, v: (x > 0).scatter_add(1, T([[0, 0]]), v > 0),
    lambda x, v: x.long().scatter(1, T([[0]]), 2.5), lambda x, v: x.scatter(1, T([[0]]), v[0, 0]),
    lambda x, v: x.scatter_reduce(1, T([[0, 0], [3, 1]]), v, "sum"),
    lambda x, v: x.scatter_reduce(1, T([[0, 0], [3, 1]]), v, "amax"),
    lambda x, v: x.scatter_reduce(1, T([[0, 0], [3, 1]]), v + 1, "amin", include_self=False),
    lambda x, v: x.scatter_reduce_(0, T([[0, 1], [0, 2]]), v, "mean"),
    lambda x, v: x.scatter_reduce(0, T([[0, 1], [0, 2]]), v, reduce="mean", include_self=False),
    lambda x, v: x.scatter_reduce(0, T([[0]]), v, "max2"),
    lambda x, v: x.long().scatter_reduce(0, T([[0, 1], [0, 2]]), v.long(), "mean"),
    lambda x, v: (x * 0).scatter_reduce(1, T([[0, 0], [1, 1]]), v * 0, "amax"),
    lambda x, v: x.long().scatter_reduce(1, T([[0, 0], [3, 1]]), v.long(), "amax", include_self=False),
)

probe(
    "slices", [counting(3, 2), counting(2, 2)],
    lambda x, v: x.index_add(0, T([1, 1]), v), lambda x, v: x.index_add_(0, T([2, 0]).int(), v, alpha=-2),
    lambda x, v: x.index_add(0, T([3, 0]), v), lambda x, v: x.index_add(0, T([-1, 0]), v),
    lambda x, v: x.index_add(0, T([0]), v), lambda x, v: x.index_add(1, T([0, 1]), v),
    lambda x, v: x.index_add(0, T([0, 1]), v.double()), lambda x, v: x.index_add(0, T([]).long(), v[:0]),
    lambda x, v: x.long().index_add(0, T([1, 1]), v.long(), alpha=2), lambda x, v: x.index_copy(0, T([2, 0]), v),
    lambda x, v: x.index_copy_(0, T([2, 0]), v), lambda x, v: x.index_copy(0, T([3, 0]), v),
    lambda x, v: x.index_copy(0, T([0]), v), lambda x, v: x.T.index_copy(1, T([1, 2]), v).contiguous(),
    lambda x, v: x.index_copy(0, T([0, 1]), v.double()), lambda x, v: x.index_copy(0, T([[0, 1]]), v),
    lambda x, v: x.index_fill(0, T([-1, 0]), 5), lambda x, v: x.index_fill_(1, T([1]), v[0, 1]),
    lambda x, v: x.index_fill(0, T([3]), 5), lambda x, v: x.index_fill(0, T([0]), v),
)

probe(
    "sort", [counting(3, 4)],
    lambda x: x.sort(), lambda x: x.sort(0, True), lambda x: x.sort(dim=0, descending=True, stable=True),
    lambda x: x.sort(2), lambda x: x[0, 0].sort(), lambda x: x[:0].sort(0), lambda x: (x > 0).sort(stable=True),
    lambda x: (x > 0).argsort(descending=True, stable=True), lambda x: T([1, weft.nan, -weft.inf, 0]).sort(),
    lambda x: T([1, weft.nan, weft.inf]).argsort(descending=True), lambda x: x.T.sort(0).values.contiguous(),
    lambda x: x.bfloat16().argsort(0), lambda x: x.msort(), lambda x: x.topk(2), lambda x: x.topk(1, 0, False),
    lambda x: x.topk(0), lambda x: x.topk(5), lambda x: x.topk(-1), lambda x: x[0, 0].topk(1),
    lambda x: x.topk(k=2, dim=0).indices, lambda x: T([1, weft.nan, 3]).topk(2, largest=False), lambda x: x.topk(2.0),
    lambda x: x.kthvalue(2), lambda x: x.kthvalue(1, 0, True).indices, lambda x: x.kthvalue(0), lambda x: x.median(),
    lambda x: x.median(1), lambda x: x.median(0, keepdim=True).values, lambda x: T([1, weft.nan, 3]).median(),
    lambda x: T([1, weft.nan, 3]).median(0),
)

probe(
    "counts", [T([3, 0, 3, 1, 1, 7])],
    lambda n: n.bincount(), lambda n: n.bincount(minlength=10), lambda n: n.bincount(n.float()),
    lambda n: n.bincount(n), lambda n: n[:0].bincount(), lambda n: (n - 1).bincount(),
    lambda n: n[:0].bincount(minlength=2), lambda n: n.float().bincount(), lambda n: n[None].bincount(),
    lambda n: n.bincount(n[:2]), lambda n: n.bincount(minlength=-1), lambda n: n.byte().bincount(),
    lambda n: n.unique(), lambda n: n.view(2, 3).unique(return_inverse=True, return_counts=True),
    lambda n: n[:0].unique(return_counts=True),
    lambda n: n.unique_consecutive(return_inverse=True, return_counts=True), lambda n: weft.isin(n, T([1, 7])),
    lambda n: weft.isin(n, 3, invert=True), lambda n: weft.isin(3, n),
    lambda n: weft.isin(n, T([weft.nan, 7, weft.nan, 0])), lambda n: weft.isin(n, n[:0]),
    lambda n: n.float().histc(4, 0, 4), lambda n: weft.histc(n.float(), bins=3), lambda n: n[:1].float().histc(3),
    lambda n: n.float().histc(0), lambda n: weft.searchsorted(T([1, 3, 3, 5]), n),
    lambda n: weft.searchsorted(T([1, 3, 3, 5]), n.view(3, 2), right=True), lambda n: weft.searchsorted(n[:0], n),
    lambda n: weft.searchsorted(T([[1, 3], [0, 9]]), n.view(2, 3), side="right", out_int32=True),
    lambda n: weft.searchsorted(T([1.0, 2.0]), 1.5), lambda n: weft.searchsorted(n, n, sorter=n.argsort()),
    lambda n: weft.bucketize(n, T([1, 3])), lambda n: weft.bucketize(n, T([1, 3]), right=True),
    lambda n: weft.searchsorted(T([1.0, 2.0]), T([weft.nan])), lambda n: (n > 2).nonzero().squeeze(),
    lambda n: (n > 5).nonzero().squeeze(), lambda n: n[n > 0].chunk(2), lambda n: n[n > 5].chunk(2),
)
