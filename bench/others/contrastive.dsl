# Two towers under a symmetric contrastive loss, with a triplet loss on the hardest negatives.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init
from weft import nn

BATCH = 777
towers = nn.ModuleList([nn.Sequential(nn.Linear(width, 100), nn.LeakyReLU(), nn.Linear(100, 50)) for width in (193, 77)])
init(towers).to(DEVICE)
scale = nn.Parameter(weft.tensor(2.0, device=DEVICE))
optimizer = weft.optim.AdamW([scale, *towers.parameters()], lr=1e-3)
images, texts = fill(BATCH, 193).to(DEVICE), fill(BATCH, 77, seed=1).to(DEVICE)


@weft.compile
def train(images, texts):
    a, b = F.normalize(towers[0](images), dim=-1), F.normalize(towers[1](texts), dim=-1)
    logits, labels = scale.exp() * a @ b.T, weft.arange(BATCH, device=a.device)
    loss = (F.cross_entropy(logits, labels) + F.cross_entropy(logits.T, labels)) / 2
    distances = (a[:100, None] - b[None, :100]).norm(dim=-1)
    hardest = (distances + 10 * weft.eye(100, device=a.device)).min(1).values
    loss = loss + F.relu(distances.diagonal() - hardest + 0.2).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach(), (logits.argmax(1) == labels).float().mean()


measure(lambda i: train(images, texts)[0], steps=30)
