"""Arguments for each op that has a gradient. They serve all its forms: function, method, in place and `nn.functional`."""

import weft

CASES = {}


def leaf(*shape, low=-0.9, high=0.9):
    """Distinct values, none of them near a kink of an op, and other ones at each call."""
    leaf.made += 1
    count = weft.Size(shape).numel()
    fractions = ((weft.arange(count).double() + 1) * 0.6180339887 + leaf.made * 0.4142135624) % 1
    return (low + fractions * (high - low)).view(shape).requires_grad_()


leaf.made = 0


def case(names, *args, **kwargs):
    for name in names.split():
        CASES.setdefault(name, []).append((args, kwargs))


x, y, row, column, cube = leaf(2, 3), leaf(2, 3), leaf(3), leaf(2, 1), leaf(2, 3, 2)
wide, positive, unit = leaf(2, 3, low=-7, high=7), leaf(2, 3, low=1.2, high=3), leaf(2, 3, low=0.1, high=0.9)
square, tall, number, empty = leaf(3, 3), leaf(3, 2), leaf(), leaf(0, 3)
mask = weft.tensor([[True, False, True], [False, False, True]])
repeats, distinct, classes = weft.tensor([2, 0, 2]), weft.tensor([2, 0, 1]), weft.tensor([2, 0])
picks, places = weft.tensor([[2, 2, 0], [1, 0, 1]]), weft.tensor([[2, 0, 1], [1, 2, 0]])
with_zero = weft.tensor([[0.5, 0.0, -2.0], [0.0, 0.0, 3.0]], dtype=weft.float64, requires_grad=True)

# Pointwise.
for operand in (x, number):
    case("abs absolute acos asin asinh atan atanh cos cosh erf erfinv exp exp2 expm1 log1p neg negative positive", operand)
    case("sigmoid sin sinh square tan tanh nan_to_num __abs__ __neg__ __pos__", operand)
case("ceil floor frac round sgn sign trunc relu relu6 celu elu selu gelu silu mish softplus softsign leaky_relu", wide)
case("hardsigmoid hardswish hardtanh logsigmoid tanhshrink", wide)
case("acosh log log10 log2 reciprocal rsqrt sqrt", positive)
case("logit", unit)
case("logit", unit, eps=0.3)
case("gelu", wide, approximate="tanh")
case("softplus", wide, beta=2, threshold=4)
case("celu elu leaky_relu", x, 0.3)
case("threshold", x, 0.1, 5.0)
case("glu", tall)
for other in (y, row, column, number):
    case("add sub subtract rsub mul multiply div divide true_divide atan2 hypot copysign logaddexp", x, other)
    case("maximum minimum fmax fmin max min clamp clip clamp_min clamp_max", x, other)
for other in (y, 0.37):
    case("remainder fmod __add__ __sub__ __mul__ __truediv__ __mod__ __radd__ __rsub__ __rmul__ __rtruediv__", wide, other)
    case("__iadd__ __isub__ __imul__ __itruediv__ __imod__ __rmod__", wide, other)
case("add sub rsub", x, row, alpha=-1.5)
case("div divide", wide, y, rounding_mode="floor")
for exponent in (row, 0, 1, 2, 3, 0.5, -0.5, -1, 1.7):
    case("pow __pow__ __ipow__", positive, exponent)
case("__rpow__", x, 2.5)
case("xlogy", x, positive)
case("clamp clip", x, -0.3, 0.4)
case("clamp clip", wide, row, positive)
case("lerp", x, row, column)
case("lerp", x, row, 0.8)
case("addcmul addcdiv", x, row, positive, value=-2)
case("masked_fill", x, mask, number)
case("masked_fill", x, mask[0], 2.0)
case("Tensor.where", x, mask, row)
case("weft.where", mask, column, row)

# Reductions.
for operand in (cube, number):
    case("sum mean prod amax amin max min norm vector_norm nansum nanmean median aminmax", operand)
case("sum", empty, 0)
case("var std var_mean std_mean", cube)
case("var std var_mean std_mean", cube, (0, 2), correction=0, keepdim=True)
case("sum mean amax amin logsumexp nansum nanmean", cube, (0, -1))
case("sum mean prod amax amin max min logsumexp median", cube, 1, True)
for dim in (0, -1):
    case("cumsum cumprod cummax cummin softmax log_softmax softmin sort", x, dim)
    case("prod cumprod", with_zero, dim)
for order in (1, 2, 3, 0.5, weft.inf, -weft.inf):
    case("norm vector_norm", cube, order, 1)
case("topk kthvalue", x, 2)
case("msort", x)
case("cosine_similarity", x, y)
case("normalize", x)
case("normalize", x, 1, 0)

# Shapes and copies.
case("clone contiguous cpu double flatten ravel squeeze t T mT H mH real diag diag_embed diagonal trace tril triu", square)
case("fliplr flipud unbind diff atleast_1d atleast_2d atleast_3d zero", x)
case("diag diag_embed atleast_2d", row)
case("diag diagonal tril triu", x, 1)
case("squeeze", column, 1)
case("unsqueeze", x, 1)
case("view reshape", x, (3, -1))
case("view_as reshape_as type_as to", x, tall)
case("to type", x, weft.float64)
case("expand broadcast_to", column, (2, 2, 3))
case("expand_as", column, x)
case("sum_to_size", cube, (3, 1))
case("broadcast_tensors", column, row)
case("transpose swapaxes swapdims movedim moveaxis select", cube, 0, -1)
case("permute", cube, (2, 0, 1))
case("unflatten", tall, 1, (1, 2))
case("narrow unfold", cube, 1, 1, 2)
case("unfold", x, 1, 2, 1)
case("as_strided", x, (2, 2, 2), (1, 2, 1), 1)
case("split chunk tensor_split roll repeat_interleave", x, 2, 1)
case("repeat_interleave", x, repeats, 1)
case("split split_with_sizes", x, [1, 0, 2], 1)
case("flip", cube, (0, 1))
case("repeat tile", x, (2, 1, 2))
case("cat concat concatenate", [x, empty, square, x])
case("stack cat", [x, y], -1)
case("hstack vstack dstack column_stack", [x, y])
case("block_diag", x, row)
case("meshgrid", row, leaf(2), indexing="xy")
case("copy", x, row)
case("fill", x, number)
case("fill fill_diagonal", square, 2.0)
case("as_tensor asarray", x)
for mode in ("constant", "reflect", "replicate", "circular"):
    case("pad", x, (1, 2), mode)
case("pad", x, (-1, 1, 1, 0), value=3.0)

# Indexing.
for index in (1, (..., slice(None, None, 2)), (None, -1), mask, (slice(None), distinct), (classes % 2, classes)):
    case("__getitem__", x, index)
    case("__setitem__", x, index, number)
case("__getitem__", square, repeats)
case("__setitem__", square, distinct, row)
case("gather", x, 1, picks)
case("take", x, picks)
case("take_along_dim", x, picks, 1)
case("index_select", x, 1, repeats)
case("index_add", x, 1, repeats, y, alpha=2)
case("index_copy", x, 1, distinct, y)
case("index_fill", x, 1, classes, number)
case("index_put", square, (repeats,), row, accumulate=True)
case("index_put", square, (distinct, repeats), row)
case("scatter", x, 1, places, y)
case("scatter", x, 1, picks, 2.0)
case("scatter_add", x, 1, picks, y)
for reduction in ("sum", "mean", "amax", "amin"):
    case("scatter_reduce", x, 1, picks, y, reduction)
    case("scatter_reduce", x, 1, picks, y, reduction, include_self=False)
case("masked_select", x, mask)
case("masked_scatter", x, mask, y)
case("embedding", picks, tall)

# Products.
for a, b in ((x, tall), (row, tall), (x, row), (row, row), (cube, x), (empty, tall)):
    case("matmul __matmul__", a, b)
case("__rmatmul__ mm", x, tall)
case("mv inner", x, row)
case("dot outer", row, leaf(3))
case("bmm", cube, leaf(2, 2, 1))
case("addmm", leaf(2, 2), x, tall, beta=0.5, alpha=2)
case("addmv", leaf(2), x, row, beta=0.5, alpha=2)
case("baddbmm", leaf(2, 3, 1), cube, leaf(2, 2, 1), beta=0.5, alpha=2)
case("tensordot", cube, x, ([1, 0], [1, 0]))
case("einsum", "bij,jk,i->kb", cube, x, row)
case("einsum", "ii->i", square)
case("linear", x, square, row)
case("grouped_mm", tall, leaf(3, 2, 2), offs=weft.tensor([1, 1, 3], dtype=weft.int32))

# Layers and losses. Random ones get the same seed at each call.
case("layer_norm", x, (3,), row, leaf(3))
case("rms_norm", x, (3,), row, 1e-3)
case("group_norm", leaf(2, 4, 2), 2, leaf(4), leaf(4))
case("dropout", cube, 0.4)
case("gumbel_softmax", x, 0.7)
attended = leaf(1, 2, 3, 2), leaf(1, 1, 3, 2), leaf(1, 1, 3, 2)
for options in ({}, {"is_causal": True, "scale": 0.3}, {"attn_mask": square}, {"attn_mask": square > 0.3}, {"dropout_p": 0.3}):
    case("scaled_dot_product_attention", *attended, enable_gqa=True, **options)
for reduction in ("mean", "sum", "none"):
    case("mse_loss l1_loss smooth_l1_loss huber_loss", wide * 0.3, y, reduction=reduction)
    case("binary_cross_entropy binary_cross_entropy_with_logits", unit, leaf(2, 3, low=0.1), reduction=reduction)
    case("kl_div", x, unit, reduction=reduction)
    case("cross_entropy nll_loss", square, repeats, positive[0].detach(), ignore_index=0, reduction=reduction)
case("cross_entropy", x, classes, label_smoothing=0.2)
case("cross_entropy", x, unit)
case("kl_div", x, y, reduction="batchmean", log_target=True)
case("binary_cross_entropy_with_logits", x, unit, positive.detach(), pos_weight=positive[0].detach())
case("polar", positive, x)
