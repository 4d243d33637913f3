# GradScaler skips the steps that overflow, moves its scale, and resumes from its state.
import weft
from support import fill, raises, show

DEVICE = weft.get_default_device().type


def step(scaler, optimizer, w, x, clips):
    optimizer.zero_grad()
    scaler.scale((x * w.half()).float().square().mean()).backward()
    if clips:
        scaler.unscale_(optimizer)
        weft.nn.utils.clip_grad_norm_([w], 0.1)
    scaler.step(optimizer)
    scaler.update()


for call in (step, weft.compile(step)):
    w = fill(5, grad=True)
    optimizer = weft.optim.SGD([w], lr=0.1)
    scaler = weft.amp.GradScaler(DEVICE, init_scale=2.0**19, growth_interval=3)
    for i in range(9):
        call(scaler, optimizer, w, fill(5, seed=1).half(), i > 6)
        show(f"step {i}", w, scaler.get_scale())

resumed = weft.amp.GradScaler(DEVICE)
resumed.load_state_dict(scaler.state_dict())
print(resumed.state_dict(), resumed.is_enabled())
show("several", resumed.scale((w[0], [w[1].half()])))
resumed.unscale_(optimizer)
raises(RuntimeError, resumed.unscale_, optimizer)
resumed.step(optimizer)
raises(RuntimeError, resumed.step, optimizer)
resumed.update(4.0)
print(resumed.get_scale())
raises(AssertionError, resumed.update)
raises(RuntimeError, resumed.load_state_dict, {})

narrow = fill(2, dtype=weft.float16, grad=True)
resumed.scale(narrow.sum()).backward()
raises(ValueError, resumed.step, weft.optim.SGD([narrow], lr=1))
