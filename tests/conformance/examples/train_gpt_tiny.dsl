# examples/train_gpt.dsl learns a text with a rule in it, resumes exactly, and names what is wrong with its input.
# native
import os
import sys

import weft
from support import raises

sys.path.append(os.path.join(os.path.dirname(__file__), "../../../examples"))
import train_gpt

SMALL = ["--layers", "1", "--heads", "1", "--context", "8", "--lr", "0.01", "--sample", "24"]
TEXT = "abacadé " * 100
lines = []
train_gpt.print = lambda line, flush=False: lines.append(line)


def write(path, content):
    with open(path, "wb") as file:
        file.write(content)
    return path


def run(*arguments, text=write("text.txt", TEXT.encode())):
    return train_gpt.main(["--text", text, *SMALL, *arguments])


# The last letter alone leaves 0.41 nats, because an "a" has three followers. Attention does better.
assert run("--steps", "80") < 0.2
assert lines[-1].removeprefix("\nsample:\n") in TEXT, lines[-1]
print([line for line in lines if "resumed" in line])

settings = train_gpt.Training.load("train_gpt.safetensors").settings
straight = train_gpt.Training(settings)
straight.train_until(80, train_gpt.encode_and_split(TEXT, settings)[0], "straight.safetensors")
weft.testing.assert_close(*[weft.load(f"{name}.safetensors")["model"] for name in ("straight", "train_gpt")])
stats = weft.stats(straight.step)
print(stats.calls, "steps of", stats.graphs, "graph, from", stats.compiles, "traces")

run("--resume", "--steps", "83")
print([line.split(":")[0] for line in lines[-6:-2]])

weft.save({"weights": weft.ones(1)}, "other.safetensors")
for kind, words, arguments, text in [
    (FileNotFoundError, "absent.txt", [], "absent.txt"),
    (ValueError, "holds no text", [], write("empty.txt", b"")),
    (ValueError, "latin.txt is not UTF-8", [], write("latin.txt", b"caf\xe9 " * 100)),
    (ValueError, "needs 90", [], write("short.txt", b"too short")),
    (ValueError, "other characters", ["--resume"], "short.txt"),
    (ValueError, "--batch 16, not 2", ["--resume", "--batch", "2"], "text.txt"),
    (ValueError, "at step 83", ["--resume", "--steps", "5"], "text.txt"),
    (ValueError, "not a checkpoint", ["--resume", "--checkpoint", "other.safetensors"], "text.txt"),
    (FloatingPointError, "lower --lr", ["--lr", "1e30", "--steps", "30"], "text.txt"),
]:
    message = raises(kind, lambda: run(*arguments, text=text))
    assert words in message, message
print("the checkpoint is still at step", train_gpt.Training.load("train_gpt.safetensors").steps_done)
