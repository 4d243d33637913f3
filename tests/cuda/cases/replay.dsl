# native
# A replayed step sees each call's own tensors, numbers and sizes, however long they had stayed the same.
import weft
import weft.nn.functional as F
from support import fill, init
from weft import nn


def train(prepare):
    weft.manual_seed(0)
    model = init(nn.Sequential(nn.Linear(8, 16), nn.GELU(), nn.Dropout(0.25), nn.Linear(16, 16), nn.ReLU(), nn.Linear(16, 1))).cuda()
    optimizer = weft.optim.AdamW(model.parameters(), lr=1e-2)

    @prepare
    def step(x):
        loss = F.mse_loss(model(x), x.sum(1, keepdim=True))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    x, losses, held = fill(6, 8).cuda(), [], []
    for turn in range(48):
        if turn in (3, 20):
            optimizer.param_groups[0]["lr"] /= 2
        if turn in (4, 26, 27):
            held.append(x)
            x = fill(turn, 8, seed=turn).cuda()
        if turn == 34:
            weft.cuda.empty_cache()
            held.append(weft.ones(1 << 18, device="cuda"))
        if turn == 40:
            # This needs more scratch memory than the step does, which moves the step's temporaries.
            fill(9000).cuda().sort()
        losses.append(step(x).item())
    return weft.tensor(losses)


compiled, interpreted = train(weft.compile(fullgraph=True)), train(lambda function: function)
weft.testing.assert_close(compiled, interpreted, rtol=2e-3, atol=1e-4)
print(len(compiled), (compiled[-1] < compiled[0]).item())
