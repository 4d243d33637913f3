# The usual way to use : on the model alone, with the loss, the backward call and the optimizer outside.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from models import Decoder
from support import init, ints
from weft import nn

VOCAB = 1003
model = weft.compile(init(Decoder(VOCAB, 120, 3, 77, head_dim=24, gpt=True)).to(DEVICE))
optimizer = weft.optim.AdamW(model.parameters(), lr=1e-3)
ids = ints(7, 78, high=VOCAB).to(DEVICE)


def step(i):
    loss = F.cross_entropy(model(ids[:, :-1]).flatten(0, 1), ids[:, 1:].flatten())
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return loss.item()


measure(step, steps=30)
