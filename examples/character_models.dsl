"""What the examples that learn a text letter by letter have in common: its reading, rotary attention, and options."""

from __future__ import annotations

import argparse
import math
import os

import weft
import weft.nn.functional as F
from weft import Tensor, nn

HEAD_SIZE = 32

OPTION_HELP = {
    "steps": "steps in all, also with --resume",
    "layers": "transformer blocks",
    "heads": f"each adds {HEAD_SIZE} to the model's width",
    "context": "characters that the model sees at once",
    "batch": "windows of text in a step",
    "lr": "the peak learning rate",
    "seed": "for all random numbers",
}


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


def alphabet_of(text: str, path: str) -> str:
    if not text:
        raise ValueError(f"{path} holds no text")
    return "".join(sorted(set(text)))


def encode_and_split(text: str, settings: object) -> tuple[Tensor, Tensor]:
    """The first nine tenths, for training, and the last tenth."""
    needed = 10 * (settings.context + 1)
    if len(text) < needed:
        raise ValueError(f"the text has {len(text)} characters, and a context of {settings.context} needs {needed}")
    numbers = {letter: number for number, letter in enumerate(settings.alphabet)}
    ids, cut = weft.tensor([numbers[letter] for letter in text]), len(text) * 9 // 10
    return ids[:cut], ids[cut:]


def random_windows(text: Tensor, settings: object, generator: weft.Generator | None = None) -> Tensor:
    """A batch of rows, each one letter longer than the context: that letter is the last target."""
    starts = weft.randint(len(text) - settings.context, (settings.batch, 1), generator=generator)
    return text[starts + weft.arange(settings.context + 1)]


class RotaryAttention(nn.Module):
    """Causal attention. It turns pairs of features by angles that grow with the position, so that it sees distances."""

    def __init__(self, context: int) -> None:
        super().__init__()
        rates = 1000.0 ** (-weft.arange(0, HEAD_SIZE, 2) / HEAD_SIZE)
        angles = weft.outer(weft.arange(context).float(), rates)
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)

    def rotate(self, x: Tensor) -> Tensor:
        a, b = x.chunk(2, dim=-1)
        return weft.cat([a * self.cos - b * self.sin, a * self.sin + b * self.cos], dim=-1)

    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        """Takes tensors of (batch, heads, context, HEAD_SIZE), and returns one of (batch, context, heads * HEAD_SIZE)."""
        return F.scaled_dot_product_attention(self.rotate(q), self.rotate(k), v, is_causal=True).transpose(1, 2).flatten(2)


def adamw(model: nn.Module, lr: float | Tensor) -> weft.optim.AdamW:
    """Only matrices decay."""
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": 0.1},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0.0},
    ]
    return weft.optim.AdamW(groups, lr=lr, betas=(0.9, 0.99))


def require_finite(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise FloatingPointError(f"the loss is {loss} at step {step}: try a lower --lr")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_options(parser: argparse.ArgumentParser, defaults: type, option_help: dict[str, str]) -> None:
    """A setting that is not given is None, so that a resumed run can take it from its checkpoint."""
    library = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "stdlib")
    parser.add_argument("--text", default=library, help="a UTF-8 file to learn from (default: Weft's own library)")
    for name, words in option_help.items():
        default = getattr(defaults, name)
        parser.add_argument(flag(name), type=type(default), help=f"{words} (default: {default})")
    parser.add_argument("--resume", action="store_true", help="go on from the checkpoint, with its settings")


def require_positive(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    for name, value in vars(options).items():
        if type(value) in (int, float) and name != "seed" and not 0 < value < math.inf:
            parser.error(f"{flag(name)} must be above 0 and finite, not {value}")


def given_settings(options: argparse.Namespace, option_help: dict[str, str]) -> dict:
    return {name: getattr(options, name) for name in option_help if getattr(options, name) is not None}


def resume_settings(settings: object, steps_done: int, alphabet: str, given: dict, options: argparse.Namespace) -> None:
    """Of a checkpoint's settings, only the number of steps may change."""
    if settings.alphabet != alphabet:
        raise ValueError(f"{options.checkpoint} was trained on other characters than those of {options.text}")
    settings.steps = given.get("steps", settings.steps)
    if settings.steps < steps_done:
        raise ValueError(f"--steps is {settings.steps}, and {options.checkpoint} is at step {steps_done}")
    for name, value in given.items():
        if value != getattr(settings, name):
            raise ValueError(f"{options.checkpoint} was trained with {flag(name)} {getattr(settings, name)}, not {value}")
