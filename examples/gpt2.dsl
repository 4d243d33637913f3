"""Continues a prompt greedily with the published GPT-2, from a compiled step over a key-value cache.

MODEL_DIR holds config.json, model.safetensors and tokenizer.json of openai-community/gpt2, or of another GPT-2.
"""

from __future__ import annotations

import argparse
import os

import weft
import weft.nn.functional as F
from byte_pairs import Tokenizer, read_json_object
from weft import Tensor

# Settings of config.json that the code below takes for granted.
ASSUMED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}
NEEDED = ("n_layer", "n_head", "n_embd", "n_positions", "layer_norm_epsilon")
LAYER_PARTS = ("ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj")


def require(names: list[str], present: dict, path: str) -> None:
    for name in names:
        if name not in present:
            raise ValueError(f"{path} has no {name}, so it is not that of a GPT-2")


class GPT2:
    """Computes straight on the mapped file's tensors, so loading for the CPU copies nothing."""

    def __init__(self, folder: str) -> None:
        config_path, weights_path = os.path.join(folder, "config.json"), os.path.join(folder, "model.safetensors")
        self.config = read_json_object(config_path)
        for name, value in ASSUMED.items():
            if self.config.get(name, value) != value:
                raise ValueError(f"{config_path} has {name}={self.config[name]!r}, and this program needs {value!r}")
        require(NEEDED, self.config, config_path)
        stored = weft.load(weights_path, map_location=weft.get_default_device())
        self.weights = {name.removeprefix("transformer."): tensor.float() for name, tensor in stored.items()}
        parts = [f"h.{layer}.{part}" for layer in range(self.config["n_layer"]) for part in LAYER_PARTS] + ["ln_f"]
        names = ["wte.weight", "wpe.weight"] + [f"{part}.{kind}" for part in parts for kind in ("weight", "bias")]
        require(names, self.weights, weights_path)

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weights[name + ".weight"], self.weights[name + ".bias"]
        return F.layer_norm(x, weight.shape, weight, bias, self.config["layer_norm_epsilon"])

    def project(self, name: str, x: Tensor) -> Tensor:
        return weft.addmm(self.weights[name + ".bias"], x, self.weights[name + ".weight"])

    def attend(self, name: str, x: Tensor, keys: Tensor, values: Tensor, start: int) -> Tensor:
        packed = self.project(name + ".c_attn", x).view(len(x), 3, self.config["n_head"], -1)
        q, k, v = packed.permute(1, 2, 0, 3).unbind()
        end = start + len(x)
        keys[:, start:end] = k
        values[:, start:end] = v
        mixed = F.scaled_dot_product_attention(q, keys[:, :end], values[:, :end], is_causal=len(x) > 1)
        return self.project(name + ".c_proj", mixed.transpose(0, 1).flatten(1))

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
            raise FileNotFoundError(f"{options.model_dir} has no {name}: get it from openai-community/gpt2")

    tokenizer = Tokenizer(os.path.join(options.model_dir, "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt)
    print(tokenizer.decode(prompt + GPT2(options.model_dir).generate(prompt, options.tokens)))


if __name__ == "__main__":
    main()
