import weft
import weft.nn.functional as F
from agreement import check, data
from weft import nn

weft.manual_seed(0)
model = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 1))
optimizer = weft.optim.SGD(model.parameters(), lr=0.1, weight_decay=0.1)


def step(x, y):
    optimizer.zero_grad()
    loss = F.mse_loss(model(x), y)
    loss.backward()
    optimizer.step()
    return loss


def accumulate(x, y):
    loss = F.mse_loss(model(x), y)
    loss.backward()
    return loss


def apply():
    optimizer.step()
    optimizer.zero_grad()
    return model[0].weight


def saliency(x):
    return weft.autograd.grad(model(x).sum(), x)


def batch():
    return data(5, 4), data(5, 1)


entries = {"step": (step, batch()), "accumulate": (accumulate, batch()), "apply": (apply, ())}
entries["saliency"] = (saliency, (data(5, 4).requires_grad_(),))
names = "apply accumulate accumulate apply apply step step accumulate apply accumulate step apply".split()
check(entries, [(name, *(batch() if name != "apply" else ())) for name in names] + [("saliency", data(5, 4).requires_grad_())])
