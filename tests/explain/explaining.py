"""What the tests of `weft explain` share. Each takes the program's path."""

import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

WEFT = os.path.abspath(sys.argv.pop(1))
# Only a hang takes this long.
PATIENCE = 200

TRAINING = """
import weft
from weft import nn

class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.up, self.down = nn.Linear(16, 64), nn.Linear(64, 16)

    def forward(self, x):
        h = self.up(x).tanh()
        return x + self.down(h)

model = nn.Sequential(*[Block() for _ in range(LAYERS)])
optimizer = weft.optim.SGD(model.parameters(), lr=0.001)

@weft.compile
def step(x):
    loss = model(x).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if loss < 0:
        raise ValueError

for _ in range(5):
    step(weft.randn(32, 16))
"""


def training(layers):
    return TRAINING.replace("LAYERS", str(layers))


def section(report, title):
    """The lines under a heading."""
    found = re.search(rf"^{title}\n((?:  .*\n)+)", report, re.M)
    assert found, f"no section {title!r} in\n{report}"
    return found[1]


class Explaining(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, source, *options, command="explain", name="main.dsl"):
        (self.folder / name).write_text(textwrap.dedent(source).lstrip("\n"))
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        child = subprocess.Popen([WEFT, command, *options, name], cwd=self.folder, text=True, **pipes)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def finish(self, source, *options, **settings):
        child = self.start(source, *options, **settings)
        out, errors = child.communicate(timeout=PATIENCE)
        return child.returncode, out, errors

    def report(self, source, *options, **settings):
        status, out, errors = self.finish(source, *options, **settings)
        self.assertEqual(status, 0, errors)
        return out

    def profile(self, source, *options):
        """The exact figures, which the page holds."""
        self.report(source, "--html", "page.html", *options)
        profile = json.loads(re.search('type="application/json">(.*?)</script>', (self.folder / "page.html").read_text())[1])
        for activity in profile["activities"]:
            activity["kind"] = profile["kinds"][activity["kind"]]["name"]
        return profile
