# examples/gpt2.dsl on a made-up model and tokenizer. The tokens in the .out file are those that transformers gives.
# native
import json
import os
import sys

import weft
from support import fill, raises

sys.path.append(os.path.join(os.path.dirname(__file__), "../../../examples"))
import byte_pairs
import gpt2

MERGES = ["t h", "Ġ th", "Ġth e", "a a", "aa aa", "' s", "Ã ©", "Ġ Ġ", "1 2", "e Ġ", "s 1"]
WORDS = byte_pairs.byte_symbols() + [merge.replace(" ", "") for merge in MERGES] + ["<|endoftext|>"]
CONFIG = {
    "n_layer": 2,
    "n_head": 2,
    "n_embd": 8,
    "n_positions": 24,
    "layer_norm_epsilon": 1e-5,
    "vocab_size": len(WORDS),
}
TOKENIZER = {
    "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
    "added_tokens": [{"content": WORDS[-1], "id": len(WORDS) - 1}],
    "model": {"vocab": {word: number for number, word in enumerate(WORDS)}, "merges": MERGES},
}


def made_up_weights():
    shapes = {"wte.weight": (len(WORDS), 8), "wpe.weight": (24, 8), "ln_f.weight": (8,), "ln_f.bias": (8,)}
    for layer in range(2):
        for part, shape in zip(gpt2.LAYER_PARTS, [(8,), (8, 24), (8, 8), (8,), (8, 32), (32, 8)]):
            shapes.update({f"h.{layer}.{part}.weight": shape, f"h.{layer}.{part}.bias": shape[-1:]})
    return {
        name: fill(*shape, seed=i) * (0.1 if "bias" in name else 1) for i, (name, shape) in enumerate(shapes.items())
    }


def write(folder, config=CONFIG, tokenizer=TOKENIZER, weights=made_up_weights()):
    os.makedirs(folder)
    weft.save(weights, f"{folder}/model.safetensors")
    for name, content in (("config", config), ("tokenizer", tokenizer)):
        with open(f"{folder}/{name}.json", "w") as file:
            file.write(content if isinstance(content, str) else json.dumps(content))
    return folder


tokenizer = byte_pairs.Tokenizer(write("good") + "/tokenizer.json")
for text in ("the the's 'S", "aaaaaaa   é\n\n s12", "x<|endoftext|><|end 🙂 "):
    print(tokenizer.encode(text))
    assert tokenizer.decode(tokenizer.encode(text)) == text
for prompt in ([5], [256, 101, 258, 261]):
    print(gpt2.GPT2("good").generate(prompt, 20))
gpt2.main(["good", "--prompt", "the theme", "--tokens", "0"])

few_weights = {name: value for name, value in made_up_weights().items() if name != "h.1.ln_2.bias"}
for kind, words, folder, prompt in [
    (FileNotFoundError, "has no config.json", "absent", "a"),
    (ValueError, "prompt is empty", "good", ""),
    (ValueError, "24 positions", "good", "b" * 22),
    (ValueError, "config.json is not JSON", write("cut", config='{"n_layer'), "a"),
    (ValueError, "has no n_layer", write("bare", config={}), "a"),
    (ValueError, "model_type='llama'", write("other", config={"model_type": "llama"}), "a"),
    (ValueError, "byte-level BPE", write("pieces", tokenizer={"model": {"vocab": {}}}), "a"),
    (ValueError, "has no h.1.ln_2.bias", write("short", weights=few_weights), "a"),
]:
    message = raises(kind, gpt2.main, [folder, "--prompt", prompt, "--tokens", "3"])
    assert words in message, message
