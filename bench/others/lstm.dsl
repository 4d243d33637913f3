# An LSTM and a GRU, written as loops over time.
import weft
import weft.nn.functional as F
from harness import DEVICE, measure
from support import fill, init, ints
from weft import nn

BATCH, LENGTH, INPUTS, HIDDEN = 13, 35, 50, 100


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.gates, self.head = nn.Linear(INPUTS + HIDDEN, 4 * HIDDEN), nn.Linear(HIDDEN, 11)
        self.from_input, self.from_state = nn.Linear(HIDDEN, 3 * HIDDEN), nn.Linear(HIDDEN, 3 * HIDDEN)

    def lstm(self, xs):
        h = c = xs.new_zeros(BATCH, HIDDEN)
        states = []
        for t in range(LENGTH):
            i, f, g, o = self.gates(weft.cat([xs[:, t], h], 1)).chunk(4, 1)
            c = f.sigmoid() * c + i.sigmoid() * g.tanh()
            h = o.sigmoid() * c.tanh()
            states.append(h)
        return weft.stack(states, 1)

    def gru(self, xs):
        h, inputs = xs.new_zeros(BATCH, HIDDEN), self.from_input(xs)
        for t in range(LENGTH):
            (xr, xz, xn), (hr, hz, hn) = inputs[:, t].chunk(3, 1), self.from_state(h).chunk(3, 1)
            z = (xz + hz).sigmoid()
            h = (1 - z) * (xn + (xr + hr).sigmoid() * hn).tanh() + z * h
        return h

    def forward(self, xs):
        return self.head(self.gru(self.lstm(xs)))


model = init(Recurrent()).to(DEVICE)
optimizer = weft.optim.Adam(model.parameters(), lr=1e-3)
xs, labels = fill(BATCH, LENGTH, INPUTS).to(DEVICE), ints(BATCH, high=11).to(DEVICE)


@weft.compile
def train(xs, labels):
    loss = F.cross_entropy(model(xs), labels)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()


measure(lambda i: train(xs, labels), steps=30)
