# Batch and group statistics written by hand, with running averages, over tables and over images.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init
from weft import nn


class BatchNorm(nn.Module):
    def __init__(self, shape, dims):
        super().__init__()
        self.shape, self.dims = shape, dims
        self.weight, self.bias = nn.Parameter(weft.empty(shape[1])), nn.Parameter(weft.empty(shape[1]))
        self.register_buffer("mean", weft.zeros(shape))
        self.register_buffer("var", weft.ones(shape))

    def forward(self, x):
        mean, var = x.mean(self.dims, keepdim=True), x.var(self.dims, unbiased=False, keepdim=True)
        with weft.no_grad():
            self.mean.mul_(0.9).add_(mean, alpha=0.1)
            self.var.mul_(0.9).add_(var, alpha=0.1)
        return F.relu((x - mean) / (var + 1e-5).sqrt() * self.weight.view(self.shape) + self.bias.view(self.shape))


table = nn.Sequential(*[m for _ in range(3) for m in (nn.Linear(100, 100), BatchNorm((1, 100), (0,)))])
first, last = BatchNorm((1, 19, 1, 1), (0, 2, 3)), BatchNorm((1, 19, 1, 1), (0, 2, 3))
model = init(nn.ModuleList([table, first, last])).to(DEVICE)
optimizer = weft.optim.SGD(model.parameters(), lr=0.01, momentum=0.9, nesterov=True)
rows, images = fill(1500, 100).to(DEVICE), fill(23, 19, 30, 30).to(DEVICE)


@weft.compile
def train(rows, images):
    x = F.pad(first(images), (1, 1, 1, 1))
    x = x[:, :, 1:-1, :-2] + x[:, :, 1:-1, 2:] + x[:, :, :-2, 1:-1] + x[:, :, 2:, 1:-1] - 4 * x[:, :, 1:-1, 1:-1]
    pooled = last(x.view(23, 19, 15, 2, 15, 2).amax((3, 5))).mean((2, 3))
    loss = F.mse_loss(table(rows), rows) + pooled.square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(rows, images), steps=30)
