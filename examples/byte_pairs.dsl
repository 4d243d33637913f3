"""GPT-2's tokenizer: text is cut into words, and the UTF-8 bytes of each word are merged into tokens."""

from __future__ import annotations

import json
import unicodedata

CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d")


def read_json_object(path: str) -> dict:
    try:
        with open(path, encoding="utf-8-sig") as file:
            found = json.load(file)
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(found, dict):
        raise ValueError(f"{path} holds a {type(found).__name__}, not a JSON object")
    return found


def byte_symbols() -> list[str]:
    """The vocabulary spells each byte as a visible character: itself where it is one, else the next from 256 up."""
    symbols, spare = [], 256
    for byte in range(256):
        if 33 <= byte <= 126 or (byte >= 161 and byte != 173):
            symbols.append(chr(byte))
        else:
            symbols.append(chr(spare))
            spare += 1
    return symbols


def kind_of(character: str) -> str:
    group = unicodedata.category(character)[0]
    if group == "Z" or character in "\t\n\v\f\r\x85":
        return "space"
    return "letter" if group == "L" else "number" if group == "N" else "other"


def word_end(text: str, kinds: list[str], start: int) -> int:
    """A word is a contraction, a run of one kind with at most one blank before it, or a run of spaces."""
    for contraction in CONTRACTIONS:
        if text.startswith(contraction, start):
            return start + len(contraction)
    end = start + 1
    kind = kinds[end] if text[start] == " " and end < len(text) else kinds[start]
    while end < len(text) and kinds[end] == kind:
        end += 1
    # A run of spaces leaves its last one to what follows.
    return end - 1 if kind == "space" and start + 1 < end < len(text) else end


def split_words(text: str) -> list[str]:
    kinds, words, start = [kind_of(character) for character in text], [], 0
    while start < len(text):
        end = word_end(text, kinds, start)
        words.append(text[start:end])
        start = end
    return words


class Tokenizer:
    """Reads a `tokenizer.json` of the byte-level BPE kind."""

    def __init__(self, path: str) -> None:
        description = read_json_object(path)
        model, splitter = description.get("model") or {}, description.get("pre_tokenizer") or {}
        splits_like_gpt2 = splitter.get("type") == "ByteLevel" and not splitter.get("add_prefix_space")
        if "vocab" not in model or "merges" not in model or not splits_like_gpt2 or description.get("normalizer"):
            raise ValueError(f"{path} does not describe a byte-level BPE tokenizer like GPT-2's")
        self.ids = model["vocab"]
        self.special_ids = {token["content"]: token["id"] for token in description.get("added_tokens", [])}
        pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
        self.ranks = {tuple(pair): rank for rank, pair in enumerate(pairs)}
        self.symbols = byte_symbols()
        self.byte_of = {symbol: byte for byte, symbol in enumerate(self.symbols)}
        self.spellings = {number: spelling for spelling, number in self.ids.items()}
        self.spellings.update({number: self.spell(text) for text, number in self.special_ids.items()})

    def spell(self, text: str) -> str:
        return "".join([self.symbols[byte] for byte in text.encode("utf-8")])

    def merge(self, word: str) -> list[str]:
        """Joins neighbours, always the pair that was learned first, until no known pair is left."""
        parts = list(self.spell(word))
        while True:
            known = [(self.ranks[pair], i) for i, pair in enumerate(zip(parts, parts[1:])) if pair in self.ranks]
            if not known:
                return parts
            _, i = min(known)
            parts[i : i + 2] = [parts[i] + parts[i + 1]]

    def encode(self, text: str) -> list[int]:
        for special, number in self.special_ids.items():
            if special in text:
                pieces = [[number] + self.encode(piece) for piece in text.split(special)]
                return [token for piece in pieces for token in piece][1:]
        return [self.ids[part] for word in split_words(text) for part in self.merge(word)]

    def decode(self, ids: list[int]) -> str:
        """Bytes that form no character, as when the last token holds half of one, become U+FFFD."""
        spelling = "".join([self.spellings[number] for number in ids])
        return bytes([self.byte_of[symbol] for symbol in spelling]).decode("utf-8", errors="replace")
