"""A GPT-2 like the small public ones: `torch` names, a config class, tied weights and its own optimizer."""

import inspect
import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn as nn
from torch.nn import functional as F


@dataclass
class Config:
    context: int = 12
    words: int = 37
    depth: int = 2
    heads: int = 2
    width: int = 16
    dropout: float = 0.0
    bias: bool = True
    fused_attention: bool = hasattr(F, "scaled_dot_product_attention")


class Norm(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(config.width))
        self.bias = nn.Parameter(torch.zeros(config.width)) if config.bias else None

    def forward(self, x):
        return F.layer_norm(x, self.weight.shape, self.weight, self.bias, 1e-5)


class SpelledGELU(nn.Module):
    def forward(self, x):
        return 0.5 * x * (1.0 + torch.tanh(math.sqrt(2.0 / math.pi) * (x + 0.044715 * torch.pow(x, 3.0))))


class Attention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.config, self.drop = config, nn.Dropout(config.dropout)
        self.qkv = nn.Linear(config.width, 3 * config.width, bias=False)
        self.out = nn.Linear(config.width, config.width, bias=config.bias)
        if not config.fused_attention:
            self.register_buffer("bias", torch.tril(torch.ones(config.context, config.context))[None, None])

    def forward(self, x):
        rows, length, width = x.size()
        q, k, v = (
            t.view(rows, length, self.config.heads, -1).transpose(1, 2) for t in self.qkv(x).split(width, dim=2)
        )
        if self.config.fused_attention:
            y = F.scaled_dot_product_attention(q, k, v, None, self.drop.p if self.training else 0, is_causal=True)
        else:
            scores = q @ k.transpose(-2, -1) * (1.0 / math.sqrt(k.size(-1)))
            y = self.drop(F.softmax(scores.masked_fill(self.bias[:, :, :length, :length] == 0, float("-inf")), -1)) @ v
        return self.drop(self.out(y.transpose(1, 2).contiguous().view(rows, length, width)))


class Layer(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.norm_1, self.attention, self.norm_2 = Norm(config), Attention(config), nn.LayerNorm(config.width)
        self.parts = parts = nn.ModuleDict(
            dict(
                up=nn.Linear(config.width, 4 * config.width, bias=config.bias),
                bend=nn.GELU() if config.fused_attention else SpelledGELU(),
                out=nn.Linear(4 * config.width, config.width, bias=config.bias),
            )
        )
        self.mix = lambda x: parts.out(parts.bend(parts.up(x)))

    def forward(self, x):
        x = x + self.attention(self.norm_1(x))
        return x + self.mix(self.norm_2(x))


class GPT(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.config = config
        self.words, self.places = nn.Embedding(config.words, config.width), nn.Embedding(config.context, config.width)
        self.layers = nn.Sequential(*[Layer(config) for _ in range(config.depth)], Norm(config))
        self.head = nn.Linear(config.width, config.words, bias=False)
        self.words.weight = self.head.weight
        self.apply(self.start)

    def start(self, module):
        if isinstance(module, (nn.Linear, nn.Embedding)):
            module.weight.data.normal_(mean=0.0, std=0.02)
        if isinstance(module, nn.Linear) and module.bias is not None:
            torch.nn.init.zeros_(module.bias)

    def forward(self, ids, targets=None):
        _, length = ids.size()
        assert length <= self.config.context, f"{length} tokens do not fit in {self.config.context}"
        x = self.layers(self.words(ids) + self.places(torch.arange(0, length, dtype=torch.long, device=ids.device)))
        if targets is None:
            return self.head(x[:, [-1], :]), None
        logits = self.head(x)
        return logits, F.cross_entropy(logits.view(-1, logits.size(-1)), targets.view(-1), ignore_index=-1)

    def shorten(self, context):
        self.config.context = context
        self.places.weight = nn.Parameter(self.places.weight[:context])
        for layer in self.layers[:-1]:
            if hasattr(layer.attention, "bias"):
                layer.attention.bias = layer.attention.bias[:, :, :context, :context]

    def make_optimizer(self, lr):
        named = dict(self.named_parameters())
        linear = {
            f"{path}.weight" for path, module in self.named_modules() if isinstance(module, nn.Linear)
        } & named.keys()
        groups = [
            {"params": [named[name] for name in sorted(linear)], "weight_decay": 0.1},
            {"params": [named[name] for name in sorted(named.keys() - linear)], "weight_decay": 0.0},
        ]
        print(
            f"{sum(p.numel() for p in groups[0]['params']):,} of %.3fM decay"
            % (sum(map(torch.numel, named.values())) / 1e6,)
        )
        extra = dict(fused=False) if "fused" in inspect.signature(torch.optim.AdamW).parameters else dict()
        return torch.optim.AdamW(groups, lr=lr, betas=(0.9, 0.95), eps=1e-4, **extra)

    @torch.no_grad()
    def generate(self, ids, count, temperature=1.0, top_k=None):
        for _ in range(count):
            logits, _ = self(ids if ids.size(1) <= self.config.context else ids[:, -self.config.context :])
            logits = logits[:, -1, :] / temperature
            if top_k is not None:
                best, _ = torch.topk(logits, min(top_k, logits.size(-1)))
                logits[logits < best[:, [-1]]] = -float("Inf")
            ids = torch.cat((ids, torch.multinomial(F.softmax(logits, dim=-1), num_samples=1)), dim=1)
        return ids
