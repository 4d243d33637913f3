# Traces and compiles the training step of a GPT with as many layers as the argument says. Its tensors are tiny, so that is all
# that the first steps cost.
import sys

from harness import measure
from models import Decoder
from support import init
from training import language_step

model = init(Decoder(vocab=64, dim=32, layers=int(sys.argv[1]), context=8, head_dim=16, gpt=True))
measure(language_step(model, vocab=64, batch=2, length=8), steps=10)
