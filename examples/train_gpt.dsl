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

import character_models as common
import weft
import weft.nn.functional as F
from character_models import HEAD_SIZE, OPTION_HELP, encode_and_split
from weft import Tensor, nn

REPORTS_PER_HALF = 3
CHECKPOINT_VERSION = 1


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


class Block(nn.Module):
    def __init__(self, dim: int, context: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.qkv, self.out = nn.Linear(dim, 3 * dim, bias=False), nn.Linear(dim, dim, bias=False)
        self.attend = common.RotaryAttention(context)
        self.mlp = nn.Sequential(nn.Linear(dim, 4 * dim), nn.GELU(approximate="tanh"), nn.Linear(4 * dim, dim))

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4).unbind()
        x = x + self.out(self.attend(q, k, v))
        return x + self.mlp(self.mlp_norm(x))


class GPT(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        dim, letters = settings.heads * HEAD_SIZE, len(settings.alphabet)
        self.embed = nn.Embedding(letters, dim)
        self.blocks = nn.Sequential(*[Block(dim, settings.context) for _ in range(settings.layers)])
        self.norm, self.head = nn.LayerNorm(dim), nn.Linear(dim, letters)

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.norm(self.blocks(self.embed(ids))))


class Training:
    """Everything that a checkpoint holds: settings, model, optimizer, schedule and the random state."""

    def __init__(self, settings: Settings) -> None:
        weft.manual_seed(settings.seed)
        self.settings, self.model = settings, GPT(settings)
        self.optimizer = common.adamw(self.model, settings.lr)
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
        windows = common.random_windows(text, self.settings)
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
            common.require_finite(losses[-1], self.steps_done)
            self.save(checkpoint)
            print(f"step {self.steps_done}: training loss {sum(losses) / len(losses):.3f}", flush=True)

    def save(self, path: str) -> None:
        state = {name: getattr(self, name).state_dict() for name in ("model", "optimizer", "schedule")}
        state.update(version=CHECKPOINT_VERSION, settings=asdict(self.settings), random=weft.get_rng_state())
        weft.save(state, path)

    @staticmethod
    def load(path: str) -> Training:
        state = weft.load(path)
        if not isinstance(state, dict) or "settings" not in state:
            raise ValueError(f"{path} is not a checkpoint of this program")
        if state.get("version") != CHECKPOINT_VERSION:
            raise ValueError(f"{path} has version {state.get('version')}, and this program reads {CHECKPOINT_VERSION}")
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


def parse_arguments(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_options(parser, Settings, OPTION_HELP)
    parser.add_argument("--sample", type=int, default=400, help="characters to write at the end (default: 400)")
    parser.add_argument("--checkpoint", default="train_gpt.safetensors", help="the file to save to")
    options = parser.parse_args(arguments)
    common.require_positive(parser, options)
    if os.path.isdir(options.checkpoint) or not os.path.isdir(os.path.dirname(options.checkpoint) or "."):
        parser.error(f"--checkpoint must name a file in a folder that exists, not {options.checkpoint}")
    return options


def begin(options: argparse.Namespace, text: str) -> Training:
    alphabet, given = common.alphabet_of(text, options.text), common.given_settings(options, OPTION_HELP)
    if not options.resume:
        return Training(Settings(alphabet, **given))
    training = Training.load(options.checkpoint)
    common.resume_settings(training.settings, training.steps_done, alphabet, given, options)
    return training


def main(arguments: list[str] | None = None) -> float:
    """Returns the held-out loss."""
    options, started = parse_arguments(arguments), time.perf_counter()
    text = common.read_text(options.text)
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
