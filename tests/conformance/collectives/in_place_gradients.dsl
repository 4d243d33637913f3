# An in-place call takes a tensor that has a history, and refuses only the gradient that would pass through it.
# ranks: 2
# native
import weft
import weft.distributed as dist
from ranks import MODES, RANK, close, say
from support import raises


def reduced(y):
    dist.all_reduce(y)
    return y


def gathered(y):
    out = weft.empty(4)
    dist.all_gather_into_tensor(out, y)
    return out


def swapped(y):
    dist.send(y, 1 - RANK)
    dist.recv(y, 1 - RANK)
    return y


def logged(w):
    loss = (w * w).sum()
    loss.backward()
    dist.all_reduce(loss)
    return loss


for mode, prepare in MODES:
    w = weft.full((2,), RANK + 1.0, requires_grad=True)
    for name, call in [("all_reduce", reduced), ("all_gather_into_tensor", gathered), ("recv", swapped)]:
        y = prepare(call)(w * 2)
        assert f"no gradient can pass through distributed.{name}:" in raises(RuntimeError, y.sum().backward)
        assert w.grad is None, name
    assert prepare(logged)(w).item() == 10

    # A parameter that is overwritten stays a leaf.
    prepare(lambda w: dist.broadcast(w, 1))(w)
    w.grad = None
    logged(w)
    close(w.grad, weft.full((2,), 4.0))
say("ok")
