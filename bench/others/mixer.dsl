# An MLP mixer over image patches, with transposes and checkpointed blocks.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn
from weft.utils.checkpoint import checkpoint

BATCH, SIDE, PATCH, DIM = 15, 9, 5, 100


def mlp(width, hidden):
    return nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width))


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(DIM), nn.LayerNorm(DIM)
        self.tokens, self.channels = mlp(SIDE * SIDE, 50), mlp(DIM, 193)

    def forward(self, x):
        x = x + self.tokens(self.norm1(x).transpose(1, 2)).transpose(1, 2)
        return x + self.channels(self.norm2(x))


stem, head = nn.Linear(3 * PATCH * PATCH, DIM), nn.Linear(DIM, 10)
blocks = nn.ModuleList([Block() for _ in range(3)])
model = init(nn.ModuleList([stem, blocks, head])).to(DEVICE)
optimizer = weft.optim.AdamW(model.parameters(), lr=1e-3)
images, labels = fill(BATCH, 3, SIDE * PATCH, SIDE * PATCH).to(DEVICE), ints(BATCH, high=10).to(DEVICE)


@weft.compile
def train(images, labels):
    x = stem(images.view(BATCH, 3, SIDE, PATCH, SIDE, PATCH).permute(0, 2, 4, 3, 5, 1).reshape(BATCH, SIDE * SIDE, -1))
    for block in blocks:
        x = checkpoint(block, x, use_reentrant=False)
    loss = F.cross_entropy(head(x.mean(1)), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(images, labels), steps=30)
