import weft
import weft.nn.functional as F
from agreement import check, data, dynamic
from weft import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(11, 8), nn.Embedding(9, 8)
        self.norm, self.qkv, self.drop = nn.LayerNorm(8), nn.Linear(8, 24), nn.Dropout(0.2)
        self.head = nn.Linear(8, 11, bias=False)
        self.head.weight = self.tokens.weight

    def forward(self, ids):
        b, t = ids.shape
        x = self.tokens(ids) + self.positions(weft.arange(t))
        q, k, v = [part.view(b, t, 2, 4).transpose(1, 2) for part in self.qkv(self.norm(x)).split(8, dim=2)]
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True).transpose(1, 2).contiguous().view(b, t, 8)
        return self.head(x + self.drop(y))


weft.manual_seed(0)
model = Model()
optimizer = weft.optim.AdamW(model.parameters(), lr=1e-2, eps=1e-4)
schedule = weft.optim.lr_scheduler.CosineAnnealingLR(optimizer, 3, eta_min=1e-3)


def step(ids, targets):
    model.train()
    optimizer.zero_grad()
    loss = F.cross_entropy(model(ids).view(-1, 11), targets.reshape(-1))
    loss.backward()
    norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    schedule.step()
    return loss, norm


@weft.no_grad()
def predict(ids):
    model.eval()
    logits = model(ids)[:, -1]
    return logits, logits.argmax(-1), logits[logits > 0], logits > 0


def ids(*sizes):
    return (data(*sizes).abs() * 4).long().clamp(max=10)


step(ids(3, 5), ids(3, 5))
entries = {"step": (step, (dynamic(ids(3, 5), 0, 1), dynamic(ids(3, 5), 0, 1)))}
entries["predict"] = (predict, (dynamic(ids(1, 4), 0, 1),))
calls = []
for sizes in [(3, 5), (2, 9), (1, 4), (4, 1), (1, 1), (2, 2), (3, 5)]:
    calls += [("step", ids(*sizes), ids(*sizes)), ("predict", ids(*sizes))]
check(entries, calls)
