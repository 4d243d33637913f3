# Attention over a graph's edges, by indexing and index_add, under a ranking loss that sorts and takes running sums.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn

NODES, EDGES, HEADS, DEPTH = 3001, 20011, 3, 11


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.project, self.score = nn.Linear(HEADS * DEPTH, HEADS * DEPTH), nn.Parameter(weft.empty(2, HEADS, DEPTH))

    def forward(self, x, sources, targets):
        h = self.project(x).view(NODES, HEADS, DEPTH)
        weights = F.leaky_relu((h * self.score[0]).sum(-1)[sources] + (h * self.score[1]).sum(-1)[targets], 0.2).exp()
        totals = weights.new_zeros(NODES, HEADS).index_add(0, targets, weights)
        messages = h[sources] * (weights / totals[targets]).unsqueeze(-1)
        return x + F.relu(weft.zeros_like(h).index_add(0, targets, messages).flatten(1))


layers = init(nn.ModuleList([Layer(), Layer()])).to(DEVICE)
optimizer = weft.optim.Adam(layers.parameters(), lr=1e-3)
features, relevance = fill(NODES, HEADS * DEPTH).to(DEVICE), fill(NODES, HEADS * DEPTH, seed=1).to(DEVICE)
sources, targets = ints(2, EDGES, high=NODES).to(DEVICE)


@weft.compile
def train(x):
    for layer in layers:
        x = layer(x, sources, targets)
    ranked = x.gather(1, relevance.argsort(1))
    loss = (ranked.exp().cumsum(1).log() - ranked).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(features), steps=30)
