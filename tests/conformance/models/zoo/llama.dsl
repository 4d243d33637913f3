"""A Llama with the choices that public versions make: two rotary embeddings, shared key heads, three caches."""

from dataclasses import dataclass
from typing import Optional, Tuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


@dataclass
class Arguments:
    rotation: str
    cache: Optional[str] = None
    dim: int = 24
    heads: int = 4
    key_heads: int = 2
    words: int = 29
    context: int = 16
    hidden: Optional[int] = None

    def __post_init__(self):
        self.head_dim = self.dim // self.heads
        self.hidden = self.hidden or -(-int(8 * self.dim / 3) // 10) * 10


class Norm(nn.Module):
    def __init__(self, dim: int):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(dim))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).type_as(x) * self.weight


def angle_table(args: Arguments) -> Tensor:
    rates = 1.0 / 100.0 ** (torch.arange(0, args.head_dim, 2)[: args.head_dim // 2].float() / args.head_dim)
    # Long waves are stretched, one at a time.
    rates = torch.tensor([rate / 2 if 6.28 / rate > 100 else rate for rate in rates], dtype=rates.dtype)
    angles = torch.outer(torch.arange(args.context, device=rates.device), rates)
    turns = torch.polar(torch.ones_like(angles), angles)
    return torch.stack([turns.real, turns.imag], dim=-1)


def rotate(x: Tensor, table: Tensor, rotation: str) -> Tensor:
    cos, sin = table.view(1, x.size(1), 1, -1, 2).unbind(-1)
    if rotation == "neighbours":
        pairs = x.float().reshape(*x.shape[:-1], -1, 2)
        a, b = pairs[..., 0], pairs[..., 1]
        return torch.stack([a * cos - b * sin, b * cos + a * sin], -1).flatten(3).type_as(x)
    half = x.shape[-1] // 2
    turned = torch.cat((-x[..., half:], x[..., :half]), dim=-1)
    return (x * torch.cat((cos, cos), -1) + turned * sin.repeat(1, 1, 1, 2)).to(x.dtype)


class Attention(nn.Module):
    def __init__(self, args: Arguments):
        super().__init__()
        self.args, self.sizes = args, [args.dim] + [args.key_heads * args.head_dim] * 2
        self.qkv, self.out = (
            nn.Linear(args.dim, sum(self.sizes), bias=False),
            nn.Linear(args.dim, args.dim, bias=False),
        )
        self._register_load_state_dict_pre_hook(self.join_weights)

    def join_weights(self, state, prefix, *rest):
        if prefix + "q.weight" in state:
            state[prefix + "qkv.weight"] = torch.cat([state.pop(f"{prefix}{name}.weight") for name in "qkv"])

    def make_cache(self, rows: int):
        shape = (
            rows,
            self.args.key_heads,
            0 if self.args.cache == "growing" else self.args.context,
            self.args.head_dim,
        )
        for name in ("keys", "values"):
            self.register_buffer(name, torch.zeros(shape, dtype=self.out.weight.dtype), persistent=False)

    def remember(self, k: Tensor, v: Tensor, start: int, places: Tensor) -> Tuple[Tensor, Tensor]:
        if self.args.cache == "growing":
            self.keys, self.values = torch.cat([self.keys, k], 2), torch.cat([self.values, v], 2)
        elif self.args.cache == "indexed":
            self.keys[:, :, places] = k
            self.values.index_copy_(2, places.long(), v)
        else:
            end = start + k.size(2)
            self.keys, self.values = self.keys.to(k), self.values.to(v)
            self.keys[: len(k), :, start:end], self.values[: len(k), :, start:end] = k, v
            return self.keys[:, :, :end], self.values[:, :, :end]
        return self.keys, self.values

    def forward(self, x: Tensor, table: Tensor, start: int, places: Tensor) -> Tensor:
        args, (rows, length, _) = self.args, x.shape
        q, k, v = [t.view(rows, length, -1, args.head_dim) for t in self.qkv(x).split(self.sizes, dim=-1)]
        q, k, v = map(
            lambda t: t.transpose(1, 2), (rotate(q, table, args.rotation), rotate(k, table, args.rotation), v)
        )
        if args.cache is None:
            y = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        else:
            k, v = self.remember(k, v, start, places)
            k = k.repeat_interleave(args.heads // args.key_heads, dim=1)
            v = v[:, :, None].expand(-1, -1, args.heads // args.key_heads, -1, -1).reshape(k.shape)
            allowed = torch.ones(args.context, args.context, dtype=torch.bool).tril()[None, None, places]
            y = F.scaled_dot_product_attention(q, k, v, attn_mask=allowed[..., : k.size(2)], dropout_p=0.0)
        return self.out(y.transpose(1, 2).contiguous().view(rows, length, -1))


class Layer(nn.Module):
    def __init__(self, args: Arguments):
        super().__init__()
        self.attention, self.attention_norm, self.mlp_norm = (
            Attention(args),
            Norm(args.dim),
            nn.RMSNorm(args.dim, 1e-5),
        )
        self.gate, self.up = (nn.Linear(args.dim, args.hidden, bias=False) for _ in range(2))
        self.down = nn.Linear(args.hidden, args.dim, bias=False)

    def forward(self, x: Tensor, *position) -> Tensor:
        x = x + self.attention.forward(self.attention_norm(x), *position)
        normed = self.mlp_norm(x)
        return x + self.down(F.silu(self.gate(normed)) * self.up(normed))


class Llama(nn.Module):
    last_loss: Optional[Tensor]

    def __init__(self, args: Arguments):
        super().__init__()
        self.args, self.last_loss = args, None
        self.words, self.norm = nn.Embedding(args.words, args.dim), Norm(args.dim)
        self.layers = nn.ModuleDict({str(number): Layer(args) for number in range(2)})
        self.head = nn.Linear(args.dim, args.words, bias=False)
        with torch.device("cpu"):
            self.register_buffer("table", angle_table(args))

    def forward(self, ids: Tensor, start: int = 0, targets: Optional[Tensor] = None) -> Tensor:
        places = torch.arange(start, start + ids.shape[1], dtype=torch.int)
        x = self.words(ids)
        for layer in self.layers.values():
            x = layer(x, self.table[places], start, places)
        logits = self.head(self.norm(x)).float()
        self.last_loss = None if targets is None else F.cross_entropy(logits.flatten(0, 1), targets.flatten())
        return logits
