# A Llama-style training step under bfloat16 autocast.
from harness import DEVICE, measure
from models import Decoder
from support import init
from training import language_step

model = init(Decoder(1003, 120, 2, 77, head_dim=24)).to(DEVICE)
measure(language_step(model, 1003, batch=7, length=77, autocast=True), steps=20)
