# A recommender with large embeddings, pairwise interactions, and SGD with momentum.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn

BATCH, DIM, TABLES = 1000, 24, (50021, 20011, 5003, 101, 7)


class Recommender(nn.Module):
    def __init__(self):
        super().__init__()
        self.tables = nn.ModuleList([nn.Embedding(rows, DIM) for rows in TABLES])
        self.bottom = nn.Sequential(nn.Linear(13, 100), nn.ReLU(), nn.Linear(100, DIM), nn.ReLU())
        self.top = nn.Sequential(nn.Linear(DIM + 15, 193), nn.ReLU(), nn.Linear(193, 1))
        self.register_buffer("pairs", weft.tensor([[i, j] for i in range(6) for j in range(i)]))

    def forward(self, dense, bags):
        x = self.bottom(dense)
        features = weft.stack([x] + [table(ids).mean(1) for table, ids in zip(self.tables, bags)], 1)
        dots = weft.bmm(features, features.transpose(1, 2))[:, self.pairs[:, 0], self.pairs[:, 1]]
        return self.top(weft.cat([x, dots], 1)).squeeze(1)


model = init(Recommender()).to(DEVICE)
optimizer = weft.optim.SGD(model.parameters(), lr=0.05, momentum=0.9, weight_decay=1e-5)
bags = [ints(BATCH, 5, high=rows, seed=rows % 100).to(DEVICE) for rows in TABLES]
dense, clicks = fill(BATCH, 13).to(DEVICE), ints(BATCH, high=2).float().to(DEVICE)


@weft.compile
def train(dense, bags, clicks):
    loss = F.binary_cross_entropy_with_logits(model(dense, bags), clicks)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(dense, bags, clicks), steps=30)
