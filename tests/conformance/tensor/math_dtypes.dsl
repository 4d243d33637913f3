# The dtype that each math op gives, or the exception that it raises, for every dtype of operand.
import weft
import weft.nn.functional as F

DTYPES = [
    weft.bool,
    weft.uint8,
    weft.int8,
    weft.int32,
    weft.int64,
    weft.float16,
    weft.bfloat16,
    weft.float32,
    weft.float64,
]
SOME = [weft.bool, weft.int32, weft.bfloat16, weft.float32]


def outcome(fn, *args):
    try:
        result = fn(*args)
    except (RuntimeError, TypeError, ValueError, IndexError) as error:
        # PyTorch picks between RuntimeError and this subclass of it by accident of its kernels.
        return "Runtime" if isinstance(error, RuntimeError) else type(error).__name__[:-5]
    return str((result[0] if isinstance(result, tuple) else result).dtype)[6:]


def ones(dtype, *shape):
    return weft.ones(shape, dtype=dtype)


def row(name, fn, dtypes=DTYPES):
    print(name + ":", " | ".join([outcome(fn, ones(dtype, 2, 2)) for dtype in dtypes]))


def table(name, fn):
    row(name, lambda x: fn(x, x.clone()))
    for other in (True, 2, 2.0):
        row(f"{name} {other}", lambda x: fn(x, other), SOME)
    print(
        name, "mixed:", " | ".join([outcome(fn, ones(a, 2, 2), ones(b, 2, 2)) for a in SOME for b in SOME if a != b])
    )


UNARY = """abs neg sign sgn reciprocal square sqrt rsqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh
tanh asin acos atan asinh acosh atanh erf erfinv sigmoid logit relu floor ceil round trunc frac nan_to_num
bitwise_not logical_not"""
for name in UNARY.split():
    row(name, getattr(weft, name))
    row(name + "_", lambda x: getattr(x, name + "_")())
WHOLE = "isnan isinf isfinite isposinf isneginf signbit sum mean prod max min amax argmax var std norm any all nansum"
for name in WHOLE.split():
    row(name, getattr(weft, name))
for name in "sum prod max argmin logsumexp cumsum cumprod softmax log_softmax count_nonzero".split():
    row(name + " along", lambda x: getattr(x, name)(0))
for name in "add sub mul div floor_divide remainder fmod pow eq lt bitwise_and bitwise_left_shift".split():
    table(name, getattr(weft, name))
    table(name + "_", lambda x, y: getattr(x, name + "_")(y))
for name in "maximum fmax logical_and logaddexp atan2 hypot copysign xlogy matmul".split():
    table(name, getattr(weft, name))
table("where", lambda x, y: weft.where(x > 0, x, y))
table("trunc division", lambda x, y: weft.div(x, y, rounding_mode="trunc"))
table("lerp", lambda x, y: weft.lerp(x, x, y))
table("addcmul", lambda x, y: weft.addcmul(x, x, y))
table("addcdiv", lambda x, y: weft.addcdiv(x, x, y))
table("reflected power", lambda x, y: y**x)
table("reflected difference", lambda x, y: y - x)
table("einsum", lambda x, y: weft.einsum("ij,ij->ij", x, y))
row("einsum sums", lambda x: weft.einsum("ij->i", x))
row("einsum product", lambda x: weft.einsum("ij,jk", x, x))
row("outer", lambda x: weft.outer(x[0], x[0].float()))
row("dot", lambda x: weft.dot(x[0], x[0]))
row("addmm", lambda x: weft.addmm(x, x, x, beta=2, alpha=3))
row("linear", lambda x: F.linear(x, x, x[0]))
row("embedding", lambda x: F.embedding(ones(weft.int64, 1), x))
LAYERS = "relu relu6 gelu silu softplus leaky_relu elu selu celu mish hardswish hardsigmoid softsign dropout normalize"
for name in LAYERS.split():
    row("F." + name, getattr(F, name))
row("layer_norm", lambda x: F.layer_norm(x, (2,)))
row("layer_norm by float32", lambda x: F.layer_norm(x, (2,), weft.ones(2)))
row("rms_norm", lambda x: F.rms_norm(x, (2,)))
row("rms_norm by float32", lambda x: F.rms_norm(x, (2,), weft.ones(2)))
row("cross_entropy", lambda x: F.cross_entropy(x, ones(weft.int64, 2)))
row("cross_entropy targets", lambda t: F.cross_entropy(weft.ones(2, 2), t[0]))
row("attention", lambda x: F.scaled_dot_product_attention(x, x, x))
row("attention masks", lambda m: F.scaled_dot_product_attention(weft.ones(2, 2), weft.ones(2, 2), weft.ones(2, 2), m))
for name in "mse_loss binary_cross_entropy_with_logits cross_entropy".split():
    row(name, lambda x: getattr(F, name)(x, weft.ones(2, 2)))
    row(name + " by target", lambda t: getattr(F, name)(weft.ones(2, 2), t))

with weft.device("cpu"), weft.autocast("cpu", dtype=weft.bfloat16):
    FLOATS = DTYPES[5:]
    for name in "sum mean prod norm var exp".split():
        row("autocast " + name, getattr(weft, name), FLOATS)
    for name in "mm matmul mul".split():
        row("autocast " + name, lambda x: getattr(weft, name)(x, x.float()), FLOATS)
    for name in "mse_loss l1_loss huber_loss binary_cross_entropy_with_logits cross_entropy kl_div linear".split():
        row("autocast " + name, lambda x: getattr(F, name)(x, x), FLOATS)
    row("autocast vectors", lambda x: x[0] @ x[0], FLOATS)
    row("autocast dot", lambda x: x[0].dot(x[0]), FLOATS)
    row("autocast einsum", lambda x: weft.einsum("ij,jk", x, x.float()), FLOATS)
    row("autocast tensordot", lambda x: weft.tensordot(x, x, 1), FLOATS)
    row("autocast softmax", lambda x: x.softmax(0), FLOATS)
    row("autocast layer_norm", lambda x: F.layer_norm(x, (2,), weft.ones(2)), FLOATS)
    row("autocast rms_norm", lambda x: F.rms_norm(x, (2,), weft.ones(2)), FLOATS)
    row("autocast nll_loss", lambda x: F.nll_loss(x, ones(weft.int64, 2)), FLOATS)
    row("autocast cat", lambda x: weft.cat([x, x.bfloat16()]), FLOATS[1:])
    row("autocast addmm_", lambda x: x.addmm_(x.clone(), x.clone()), FLOATS)
