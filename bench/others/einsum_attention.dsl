# Attention by einsum with a learned relative bias, at a length that changes on every step.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init
from weft import nn

BATCH, DIM, HEADS, LONGEST = 5, 96, 6, 131


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.q, self.k, self.v, self.out = [nn.Parameter(weft.empty(HEADS, DIM // HEADS, DIM)) for _ in range(4)]
        self.relative, self.norm = nn.Embedding(33, HEADS), nn.LayerNorm(DIM)

    def forward(self, x):
        h = self.norm(x)
        q, k, v = [weft.einsum("bld,hed->blhe", h, w) for w in (self.q, self.k, self.v)]
        positions = weft.arange(x.shape[1], device=x.device)
        distance = positions[None, :] - positions[:, None]
        bias = self.relative(distance.clamp(-16, 16) + 16).permute(2, 0, 1)
        scores = weft.where(distance <= 0, weft.einsum("bqhe,bkhe->bhqk", q, k) * 0.25 + bias, -1e9)
        return x + weft.einsum("bqhe,hed->bqd", weft.einsum("bhqk,bkhe->bqhe", scores.softmax(-1), v), self.out)


model = init(nn.Sequential(Layer(), Layer(), Layer())).to(DEVICE)
optimizer = weft.optim.AdamW(model.parameters(), lr=1e-3)
batches = [fill(BATCH, LONGEST - 3 * i, DIM, seed=i).to(DEVICE) for i in range(5)]


@weft.compile
def train(x):
    loss = F.mse_loss(model(x)[:, :-1], x[:, 1:])
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(batches[i % 5]), steps=30)
