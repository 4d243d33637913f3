"""Trains a character-level GPT, with each whole step compiled as one graph, and prints what it writes.

It saves a checkpoint at each report. Halfway through, it loads a new model and optimizer from that file and trains on
with those, as --resume does for a run that was stopped.
"""

from __future__ import annotations

import argparse
import math
import os
import time
from dataclasses import asdict, dataclass

import weft
import weft.nn.functional as F
from weft import Tensor, nn

HEAD_SIZE = 32
REPORTS_PER_HALF = 3


@dataclass
class Settings:
    alphabet: str
    steps: int = 1200
    layers: int = 4
    heads: int = 4
    context: int = 64
    batch: int = 16
    lr: float = 3e-3
    seed: int = 0


OPTION_HELP = {
    "steps": "steps in all, also with --resume",
    "layers": "transformer blocks",
    "heads": f"each adds {HEAD_SIZE} to the model's width",
    "context": "characters that the model sees at once",
    "batch": "windows of text in a step",
    "lr": "the peak learning rate",
    "seed": "for the weights, the batches and the sample",
}


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """Turns pairs of features by angles that grow with the position, so that attention sees distances."""
    a, b = x.chunk(2, dim=-1)
    return weft.cat([a * cos - b * sin, a * sin + b * cos], dim=-1)


class Block(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.qkv, self.out = nn.Linear(dim, 3 * dim, bias=False), nn.Linear(dim, dim, bias=False)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(approximate="tanh"), nn.Linear(4 * dim, dim))

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4).unbind()
        mixed = F.scaled_dot_product_attention(rotate(q, cos, sin), rotate(k, cos, sin), v, is_causal=True)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        dim, letters = settings.heads * HEAD_SIZE, len(settings.alphabet)
        self.embed = nn.Embedding(letters, dim)
        self.blocks = nn.ModuleList([Block(dim) for _ in range(settings.layers)])
        self.norm, self.head = nn.LayerNorm(dim), nn.Linear(dim, letters)
        rates = 1000.0 ** (-weft.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
        angles = weft.outer(weft.arange(settings.context).float(), rates)
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.embed(ids)
        for block in self.blocks:
            x = block(x, self.cos, self.sin)
        return self.head(self.norm(x))


class Training:
    """Everything that a checkpoint holds: settings, model, optimizer, schedule and the random state."""

    def __init__(self, settings: Settings) -> None:
        weft.manual_seed(settings.seed)
        self.settings, self.model = settings, GPT(settings)
        groups = [
            {"params": [p for p in self.model.parameters() if p.dim() > 1], "weight_decay": 0.1},
            {"params": [p for p in self.model.parameters() if p.dim() == 1], "weight_decay": 0.0},
        ]
        self.optimizer = weft.optim.AdamW(groups, lr=settings.lr, betas=(0.9, 0.99))
        self.schedule = weft.optim.lr_scheduler.LambdaLR(self.optimizer, self.rate_factor)
        self.step = weft.compile(self.learn_from_a_batch, fullgraph=True)

    @property
    def steps_done(self) -> int:
        return self.schedule.last_epoch

    def rate_factor(self, step: int) -> float:
        """A smooth warm-up, then a cosine decay. It has no branch, so one graph serves the whole run."""
        progress = (step + 1) / (self.settings.steps + 1)
        return math.tanh(30 * progress) * (0.51 + 0.49 * math.cos(math.pi * progress))

    def learn_from_a_batch(self, text: Tensor) -> Tensor:
        context = self.settings.context
        windows = text[weft.randint(len(text) - context, (self.settings.batch, 1)) + weft.arange(context + 1)]
        loss = F.cross_entropy(self.model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())
        loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()
        return loss.detach()

    def train_until(self, last: int, text: Tensor, checkpoint: str) -> None:
        stretch = math.ceil((last - self.steps_done) / REPORTS_PER_HALF)
        while self.steps_done < last:
            steps = range(self.steps_done, min(self.steps_done + stretch, last))
            losses = [self.step(text).item() for _ in weft.progress(steps, desc="training")]
            if not math.isfinite(losses[-1]):
                raise FloatingPointError(f"the loss is {losses[-1]} at step {self.steps_done}: try a lower --lr")
            self.save(checkpoint)
            print(f"step {self.steps_done}: training loss {sum(losses) / len(losses):.3f}", flush=True)

    def save(self, path: str) -> None:
        state = {name: getattr(self, name).state_dict() for name in ("model", "optimizer", "schedule")}
        weft.save({**state, "settings": asdict(self.settings), "random": weft.get_rng_state()}, path)

    @staticmethod
    def load(path: str) -> Training:
        state = weft.load(path)
        if not isinstance(state, dict) or "settings" not in state:
            raise ValueError(f"{path} is not a checkpoint of this program")
        training = Training(Settings(**state["settings"]))
        for name in ("model", "optimizer", "schedule"):
            getattr(training, name).load_state_dict(state[name])
        weft.set_rng_state(state["random"])
        return training


@weft.no_grad()
def held_out_loss(model: GPT, settings: Settings, text: Tensor) -> float:
    """Nats per character, over every character of `text` but the first."""
    count, shape = len(text) - 1, (-1, settings.batch, settings.context)
    padding = -count % (settings.batch * settings.context)
    inputs = F.pad(text[:-1], (0, padding)).view(shape)
    targets = F.pad(text[1:], (0, padding), value=-100).view(shape)

    @weft.compile(fullgraph=True)
    def total_loss(ids: Tensor, following: Tensor) -> Tensor:
        return F.cross_entropy(model(ids).flatten(0, 1), following.flatten(), ignore_index=-100, reduction="sum")

    return sum([total_loss(ids, following).item() for ids, following in zip(inputs, targets)]) / count


@weft.no_grad()
def sample(model: GPT, settings: Settings, opening: Tensor, length: int, temperature: float = 0.8) -> str:
    """Returns what the model writes after `opening`, which fills its context."""

    @weft.compile(fullgraph=True)
    def advance(window: Tensor) -> Tensor:
        chances = F.softmax(model(window[None])[0, -1] / temperature, dim=-1)
        return weft.cat([window[1:], weft.multinomial(chances, 1)])

    window, letters = opening.clone(), []
    for _ in range(length):
        window = advance(window)
        letters.append(settings.alphabet[window[-1].item()])
    return "".join(letters)


def read_text(path: str) -> str:
    """A file's text, or that of all the .dsl files under a folder."""
    if os.path.isdir(path):
        paths = [os.path.join(path, name) for name in sorted(os.listdir(path))]
        return "".join([read_text(inner) for inner in paths if inner.endswith(".dsl") or os.path.isdir(inner)])
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise ValueError(f"{path} is not UTF-8 text: {error}") from None


def encode_and_split(text: str, settings: Settings) -> tuple[Tensor, Tensor]:
    """The first nine tenths, for training, and the last tenth."""
    needed = 10 * (settings.context + 1)
    if len(text) < needed:
        raise ValueError(f"the text has {len(text)} characters, and a context of {settings.context} needs {needed}")
    numbers = {letter: number for number, letter in enumerate(settings.alphabet)}
    ids, cut = weft.tensor([numbers[letter] for letter in text]), len(text) * 9 // 10
    return ids[:cut], ids[cut:]


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    library = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "stdlib")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", default=library, help="a UTF-8 file to learn from (default: Weft's own library)")
    for name, words in OPTION_HELP.items():
        default = getattr(Settings, name)
        parser.add_argument(f"--{name}", type=type(default), help=f"{words} (default: {default})")
    parser.add_argument("--sample", type=int, default=400, help="characters to write at the end (default: 400)")
    parser.add_argument("--checkpoint", default="train_gpt.safetensors", help="the file to save to")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint, with its settings")
    options = parser.parse_args(arguments)
    for name in ("steps", "layers", "heads", "context", "batch", "lr", "sample"):
        value = getattr(options, name)
        if value is not None and not 0 < value < math.inf:
            parser.error(f"--{name} must be above 0 and finite, not {value}")
    if os.path.isdir(options.checkpoint) or not os.path.isdir(os.path.dirname(options.checkpoint) or "."):
        parser.error(f"--checkpoint must name a file in a folder that exists, not {options.checkpoint}")
    return options


def begin(options: argparse.Namespace, text: str) -> Training:
    if not text:
        raise ValueError(f"{options.text} holds no text")
    alphabet = "".join(sorted(set(text)))
    given = {name: getattr(options, name) for name in OPTION_HELP if getattr(options, name) is not None}
    if not options.resume:
        return Training(Settings(alphabet, **given))

    training = Training.load(options.checkpoint)
    settings = training.settings
    if settings.alphabet != alphabet:
        raise ValueError(f"{options.checkpoint} was trained on other characters than those of {options.text}")
    settings.steps = given.get("steps", settings.steps)
    if settings.steps < training.steps_done:
        raise ValueError(f"--steps is {settings.steps}, and {options.checkpoint} is at step {training.steps_done}")
    for name, value in given.items():
        if value != getattr(settings, name):
            raise ValueError(f"{options.checkpoint} was trained with --{name} {getattr(settings, name)}, not {value}")
    return training


def main(arguments: list[str] | None = None) -> float:
    """Returns the held-out loss."""
    options, started = parse_arguments(arguments), time.perf_counter()
    text = read_text(options.text)
    training = begin(options, text)
    settings = training.settings
    seen, held_out = encode_and_split(text, settings)
    size = sum([p.numel() for p in training.model.parameters()])
    print(f"{size:,} parameters; {len(seen):,} characters to learn from, {len(held_out):,} held out", flush=True)

    if not options.resume:
        training.train_until((settings.steps + 1) // 2, seen, options.checkpoint)
        print(f"saved {options.checkpoint}")
        training = Training.load(options.checkpoint)
    print(f"resumed from {options.checkpoint} at step {training.steps_done}", flush=True)
    training.train_until(settings.steps, seen, options.checkpoint)

    loss = held_out_loss(training.model, settings, held_out)
    print(f"held-out loss {loss:.3f} nats per character, after {time.perf_counter() - started:.0f} s")
    print("\nsample:\n" + sample(training.model, settings, held_out[: settings.context], options.sample))
    return loss


if __name__ == "__main__":
    main()
