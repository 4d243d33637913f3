# A denoising MLP: normal draws, sines and cosines, powers, and a moving average of the weights.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init
from weft import nn

BATCH, DATA, DIM = 1000, 193, 100


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(DATA, DIM), nn.Linear(DIM, DATA)
        self.hidden = nn.ModuleList([nn.Linear(DIM, DIM) for _ in range(3)])

    def forward(self, x, t):
        angles = t[:, None] * weft.exp2(weft.arange(DIM // 2, device=x.device) * -0.2) * 1000
        h = self.first(x) + weft.cat([angles.sin(), angles.cos()], -1)
        for layer in self.hidden:
            y = layer(h)
            h = h + (y + y.sin() ** 2) * F.softplus(y).tanh()
        return self.last(weft.where(h > 0, h, h.expm1())) * 0.01


model = init(Denoiser()).to(DEVICE)
average = [p.detach().clone() for p in model.parameters()]
optimizer = weft.optim.Adam(model.parameters(), lr=1e-4)
data, times = fill(BATCH, DATA).to(DEVICE), weft.linspace(0, 1, BATCH).to(DEVICE)


@weft.compile
def train(x, t):
    noise, signal = weft.randn_like(x), weft.cos(t * 1.57)[:, None]
    error = model(signal * x + (1 - signal**2).sqrt() * noise, t) - noise
    loss = (error.abs() + 1e-3).pow(1.5).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    with weft.no_grad():
        for kept, p in zip(average, model.parameters()):
            kept.lerp_(p, 0.01)
    # Relative to the noise, whose draws are not PyTorch's.
    return loss.detach() / noise.abs().pow(1.5).mean()


measure(lambda i: train(data, times), steps=30)
