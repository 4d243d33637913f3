# A GPT-2 in PyTorch's words is trained, cut down and sampled: interpreted, as a compiled module, and in whole steps.
# tolerance: 1e-3
import torch
from support import NATIVE, init, ints, raises, show
from zoo.gpt import GPT, Config


def learn(model, optimizer, ids, targets):
    for part in range(2):
        _, loss = model(ids[part::2], targets[part::2].contiguous())
        (loss / 2).backward()
    norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad(set_to_none=True)
    return loss.detach(), norm


for options in ({}, {"bias": False, "fused_attention": False}):
    for way in ("interpreted", "module", "step"):
        model = init(GPT(Config(**options)))
        model.shorten(9)
        optimizer = model.make_optimizer(0.01)
        net = torch.compile(model, fullgraph=True) if way == "module" else model
        step = torch.compile(learn, fullgraph=True) if way == "step" else learn
        for i in range(5):
            for group in optimizer.param_groups:
                group["lr"] = 0.01 * (i + 1) / 5
            results = step(net, optimizer, ints(4, 9, high=37, seed=i), ints(4, 9, high=38, seed=9 + i) - 1)
        show(way, *results, model.head.weight, model.layers[0].attention.qkv.weight)
        if NATIVE and way != "interpreted":
            stats = torch.stats(net if way == "module" else step)
            assert stats.graphs == 1 and stats.compiles <= 3, stats
        generate = torch.compile(net.eval().generate, fullgraph=True) if way == "step" else net.eval().generate
        show("greedy", generate(ints(2, 6, high=37), 5, 0.8, top_k=1))
        show("too long", raises(AssertionError, torch.compile(model), ints(1, 10, high=37)))

# With dropout and sampling, compiled code draws the very numbers that the interpreter draws.
for fused_attention in (True, False):
    model, ids, draws = init(GPT(Config(dropout=0.2, fused_attention=fused_attention))), ints(2, 7, high=37), []
    for wrap in (lambda fn: fn, lambda fn: torch.compile(fn, fullgraph=True)):
        torch.manual_seed(3)
        _, loss = wrap(model)(ids, ids)
        draws.append((loss, *torch.autograd.grad(loss, model.head.weight), wrap(model.generate)(ids, 2, top_k=5)))
    torch.testing.assert_close(*draws)
