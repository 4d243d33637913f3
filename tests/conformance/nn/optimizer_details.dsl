# The rarer options of optimizers and schedules, and the helpers around a training loop.
import weft
from support import fill, raises, show
from weft import nn, optim


def train(make, wrap):
    params = [fill(2, 3, grad=True), fill(seed=1, grad=True)]
    optimizer = make(params)

    def closure():
        optimizer.zero_grad()
        loss = (params[0] * params[1] - 1).square().sum()
        loss.backward()
        return loss

    step = wrap(lambda: optimizer.step(closure).detach())
    return (
        [step() for _ in range(6)][-1],
        *params,
        sorted(optimizer.state[params[0]]),
        sorted(optimizer.param_groups[0]),
    )


recipes = {
    "amsgrad": lambda p: optim.Adam(p, lr=0.3, betas=(0.5, 0.5), amsgrad=True),
    "Adam upwards": lambda p: optim.Adam(p, lr=0.1, weight_decay=0.2, maximize=True),
    "SGD upwards": lambda p: optim.SGD(p, lr=0.01, momentum=0.5, maximize=True),
    "by name": lambda p: optim.AdamW(zip("ab", p), lr=0.1, foreach=False),
    "standing still": lambda p: optim.AdamW(p, lr=0.0),
}
for name, make in recipes.items():
    show(name, *train(make, lambda fn: fn))
    show(name + " compiled", *train(make, lambda fn: weft.compile(fn, fullgraph=True)))

p = fill(2, grad=True)
print(optim.SGD([p], lr=0.1))
raises(TypeError, optim.SGD, p)
raises(ValueError, optim.SGD, [{"params": [p]}, {"params": p}])
raises(ValueError, lambda: optim.Adam([p], betas=(0.9, 1.0)))
raises(ValueError, lambda: optim.SGD([p], nesterov=True))

optimizer = optim.SGD([p], lr=1.0)
schedule, rates = optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=3, eta_min=0.1), []
for i in range(9):
    optimizer.param_groups[0]["lr"] *= 0.5 if i in (1, 3) else 1
    schedule.step()
    rates += schedule.get_last_lr()
show("cosine with changes by hand", rates, optim.lr_scheduler.CosineAnnealingLR(optimizer, 8, last_epoch=3).last_epoch)

scaler, optimizer = weft.amp.GradScaler("cpu", enabled=False), optim.SGD([p], lr=0.5)
scaler.scale((p * weft.tensor([3.0, -0.25])).sum()).backward()
scaler.unscale_(optimizer)
nn.utils.clip_grad_value_(p, 1.0)
scaler.step(optimizer)
scaler.update()
show("disabled scaler", p, scaler.get_scale(), scaler.state_dict())

x = fill(2, 3)
show(
    "norms",
    weft.linalg.norm(x),
    weft.linalg.norm(x, "fro"),
    weft.linalg.norm(x, 1, dim=1),
    weft.linalg.vector_norm(x, weft.inf),
)

with weft.autocast("cpu", weft.float16):
    with weft.autocast("cpu"):
        show("inherited", weft.is_autocast_enabled("cpu"), weft.get_autocast_dtype("cpu"))
show("outside", weft.is_autocast_enabled("cpu"))

weft.backends.cuda.matmul.allow_tf32 = weft.backends.cudnn.allow_tf32 = True
show("precision", weft.get_float32_matmul_precision())
weft.backends.cudnn.conv.fp32_precision, weft.backends.mkldnn.enabled = "tf32", False
weft.use_deterministic_algorithms(True)
with weft.autocast("cuda"), weft.backends.cuda.sdp_kernel(enable_flash=False):
    show("for an absent device", weft.is_autocast_enabled("cuda") != weft.cuda.is_available(), (x.cpu() @ x.cpu().t()).dtype)

close, nan, big = weft.testing.assert_close, weft.tensor([weft.nan, weft.inf]), weft.tensor(2**60)
close(nan, nan, equal_nan=True)
close({"a": [1.0, None]}, {"a": (1.0 + 1e-9, None)})
close(x, x.double(), check_dtype=False)
close(x.to("meta"), x.to("meta"))
for a, b in [(nan, nan), (x[0, :1], nan[1:]), (big, big + 1), ([x], [x, x]), ({"a": x}, {"b": x})]:
    raises(AssertionError, close, a, b)
raises(ValueError, lambda: close(x, x, rtol=0.1))
show("message", raises(AssertionError, lambda: close(x, -x, msg="mine")))
