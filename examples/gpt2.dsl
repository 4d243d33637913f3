"""Continues a prompt greedily with the published GPT-2, from a compiled step over a key-value cache.

MODEL_DIR holds config.json, model.safetensors and tokenizer.json of openai-community/gpt2, or of another GPT-2.
"""

from __future__ import annotations

import argparse
import json
import os

import weft
import weft.nn.functional as F
from byte_pairs import Tokenizer
from weft import Tensor

# Settings of config.json that the code below takes for granted.
ASSUMED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


class GPT2:
    """Computes straight on the mapped file's tensors, so loading copies nothing."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "config.json"), encoding="utf-8") as file:
            self.config = json.load(file)
        for name, value in ASSUMED.items():
            if self.config.get(name, value) != value:
                raise ValueError(f"{folder} has {name}={self.config[name]!r}, and this program needs {value!r}")
        stored = weft.load(os.path.join(folder, "model.safetensors"))
        self.weights = {name.removeprefix("transformer."): tensor.float() for name, tensor in stored.items()}

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weights[name + ".weight"], self.weights[name + ".bias"]
        return F.layer_norm(x, weight.shape, weight, bias, self.config["layer_norm_epsilon"])

    def project(self, name: str, x: Tensor) -> Tensor:
        return weft.addmm(self.weights[name + ".bias"], x, self.weights[name + ".weight"])

    def attend(self, name: str, x: Tensor, keys: Tensor, values: Tensor, start: int) -> Tensor:
        q, k, v = self.project(name + ".c_attn", x).view(len(x), 3, self.config["n_head"], -1).permute(1, 2, 0, 3).unbind()
        end = start + len(x)
        keys[:, start:end] = k
        values[:, start:end] = v
        mixed = F.scaled_dot_product_attention(q[None], keys[None, :, :end], values[None, :, :end], is_causal=len(x) > 1)
        return self.project(name + ".c_proj", mixed[0].transpose(0, 1).flatten(1))

    def next_token(self, ids: Tensor, cache: list[tuple[Tensor, Tensor]], start: int) -> Tensor:
        """The likeliest token after `ids`: the whole prompt at position 0, or one token at any position."""
        x = F.embedding(ids, self.weights["wte.weight"]) + self.weights["wpe.weight"][start : start + len(ids)]
        for layer, (keys, values) in enumerate(cache):
            x = x + self.attend(f"h.{layer}.attn", self.norm(f"h.{layer}.ln_1", x), keys, values, start)
            hidden = self.project(f"h.{layer}.mlp.c_fc", self.norm(f"h.{layer}.ln_2", x))
            x = x + self.project(f"h.{layer}.mlp.c_proj", F.gelu(hidden, approximate="tanh"))
        return F.linear(self.norm("ln_f", x[-1:]), self.weights["wte.weight"]).argmax(-1)

    @weft.no_grad()
    def generate(self, prompt: list[int], count: int) -> list[int]:
        heads, limit = self.config["n_head"], self.config["n_positions"]
        if not prompt:
            raise ValueError("the prompt is empty")
        if len(prompt) + count > limit:
            raise ValueError(f"a prompt of {len(prompt)} tokens and {count} more exceed the model's {limit} positions")
        shape = (heads, len(prompt) + count, self.config["n_embd"] // heads)
        cache = [(weft.zeros(shape), weft.zeros(shape)) for _ in range(self.config["n_layer"])]

        # The prompt is read once, so compiling for its length would not pay.
        tokens = [self.next_token(weft.tensor(prompt), cache, 0)]
        step = weft.compile(self.next_token, fullgraph=True)
        for position in range(len(prompt), len(prompt) + count - 1):
            tokens.append(step(tokens[-1], cache, position))
        return [token.item() for token in tokens[:count]]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model_dir")
    parser.add_argument("--prompt", required=True, help="the text to continue")
    parser.add_argument("--tokens", type=int, default=40, help="how many tokens to add")
    options = parser.parse_args(arguments)
    if options.tokens < 0:
        parser.error("--tokens must be at least 0")
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        if not os.path.isfile(os.path.join(options.model_dir, name)):
            raise FileNotFoundError(f"{options.model_dir} has no {name}: download it from the model openai-community/gpt2")

    tokenizer = Tokenizer(os.path.join(options.model_dir, "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt)
    print(tokenizer.decode(prompt + GPT2(options.model_dir).generate(prompt, options.tokens)))


if __name__ == "__main__":
    main()
