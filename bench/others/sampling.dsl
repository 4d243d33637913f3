# Grouped-query decoding of a batch, with a repetition penalty and top-k and top-p sampling.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn

BATCH, DIM, HEADS, GROUPS, DEPTH, VOCAB, CONTEXT = 7, 240, 6, 2, 40, 5003, 300


def rotate(x, position):
    angles = position * 10000.0 ** (-weft.arange(0, DEPTH, 2, device=x.device) / DEPTH)
    even, odd, cos, sin = x[..., 0::2], x[..., 1::2], angles.cos(), angles.sin()
    return weft.stack([even * cos - odd * sin, even * sin + odd * cos], -1).flatten(-2)


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.out = nn.Linear(DIM, (HEADS + 2 * GROUPS) * DEPTH), nn.Linear(DIM, DIM)
        self.up, self.down, self.norm = nn.Linear(DIM, 1000), nn.Linear(500, DIM), nn.RMSNorm(DIM)
        self.register_buffer("cache", fill(2, BATCH, GROUPS, CONTEXT, DEPTH))

    def forward(self, x, position):
        q, k, v = self.qkv(self.norm(x)).view(BATCH, -1, 1, DEPTH).split([HEADS, GROUPS, GROUPS], 1)
        self.cache[0, :, :, position : position + 1] = rotate(k, position)
        self.cache[1, :, :, position : position + 1] = v
        k, v = [part[:, :, : position + 1].repeat_interleave(HEADS // GROUPS, dim=1) for part in self.cache]
        weights = (rotate(q, position) @ k.transpose(2, 3) * DEPTH**-0.5).softmax(-1)
        x = x + self.out((weights @ v).reshape(BATCH, DIM))
        gate, up = self.up(self.norm(x)).chunk(2, -1)
        return x + self.down(F.silu(gate) * up)


layers = init(nn.ModuleList([Layer() for _ in range(3)])).to(DEVICE)
table = init(nn.Embedding(VOCAB, DIM)).to(DEVICE)
history = ints(BATCH, CONTEXT, high=VOCAB).to(DEVICE)


@weft.compile
def sample(position):
    x = table(history[:, position])
    for layer in layers:
        x = layer(x, position)
    logits = x @ table.weight.T / 0.8
    seen = logits.gather(1, history[:, :position])
    logits = logits.scatter(1, history[:, :position], weft.where(seen < 0, seen * 1.2, seen / 1.2))
    logits = logits.masked_fill(logits < logits.topk(200).values[:, -1:], float("-inf"))
    ordered, order = logits.softmax(-1).sort(descending=True)
    kept = ordered.masked_fill(ordered.cumsum(-1) - ordered > 0.9, 0.0)
    return order.gather(1, weft.multinomial(kept, 1)), kept.square().sum()


with weft.no_grad():
    measure(lambda i: sample(200 + i)[1], steps=60)
