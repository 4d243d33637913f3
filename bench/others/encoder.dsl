# An encoder with attention written by hand, a padding mask, dropout, label smoothing, clipping and a schedule.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn

BATCH, LENGTH, DIM, HEADS, VOCAB = 7, 77, 100, 5, 1003


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.qkv, self.out = nn.Linear(DIM, 3 * DIM), nn.Linear(DIM, DIM)
        self.up, self.down = nn.Linear(DIM, 193), nn.Linear(193, DIM)
        self.norm1, self.norm2, self.drop = nn.LayerNorm(DIM), nn.LayerNorm(DIM), nn.Dropout(0.1)

    def forward(self, x, padding):
        q, k, v = self.qkv(x).view(BATCH, LENGTH, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        scores = (q @ k.transpose(-2, -1) / q.shape[-1] ** 0.5).masked_fill(padding[:, None, None, :], float("-inf"))
        mixed = (self.drop(scores.softmax(-1)) @ v).transpose(1, 2).reshape(x.shape)
        x = self.norm1(x + self.drop(self.out(mixed)))
        return self.norm2(x + self.drop(self.down(F.gelu(self.up(x)))))


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.head = nn.Embedding(VOCAB, DIM, padding_idx=0), nn.Linear(DIM, VOCAB)
        self.layers = nn.ModuleList([Layer() for _ in range(3)])

    def forward(self, ids):
        x = self.tokens(ids)
        for layer in self.layers:
            x = layer(x, ids == 0)
        return self.head(x)


model = init(Encoder()).to(DEVICE)
optimizer = weft.optim.Adam(model.parameters(), lr=1e-4)
schedule = weft.optim.lr_scheduler.CosineAnnealingLR(optimizer, 100)
ids = (ints(BATCH, LENGTH, high=VOCAB) * (weft.arange(LENGTH) < 50 + 4 * weft.arange(BATCH)[:, None])).to(DEVICE)


@weft.compile
def train(ids):
    logits = model(ids)
    F.cross_entropy(logits.transpose(1, 2), ids, ignore_index=0, label_smoothing=0.1).backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    # Averaged over all the logits, so that it hardly depends on the draws, which are not PyTorch's.
    return logits.detach().logsumexp(-1).mean()


def step(i):
    result = train(ids)
    schedule.step()
    return result


measure(step, steps=30)
