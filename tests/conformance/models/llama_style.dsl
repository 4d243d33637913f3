# A Llama in PyTorch's words is trained, loaded onto meta from split weights, and decoded through each kind of cache.
# tolerance: 1e-3
import torch
from support import NATIVE, init, ints, show
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint
from zoo.llama import Arguments, Llama

batches = [ints(3, length, high=29, seed=length) for length in (9, 9, 7, 12, 5, 8)]


def learn(model, optimizer, ids):
    model(ids[:, :-1], targets=ids[:, 1:])
    model.last_loss.backward()
    optimizer.step()
    optimizer.zero_grad()


for rotation in ("neighbours", "halves"):
    for step in (learn, torch.compile(learn, fullgraph=True)):
        model = init(Llama(Arguments(rotation)))
        optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, eps=1e-4)
        for ids in batches:
            step(model, optimizer, ids)
        show(rotation, model.last_loss, model.layers["0"].attention.qkv.weight)
    assert not NATIVE or (torch.stats(step).graphs == 1 and torch.stats(step).compiles <= 3), torch.stats(step)

whole = model(batches[0])
recomputed = torch.compile(lambda ids: checkpoint(model, ids, use_reentrant=False), fullgraph=True)(batches[0])
torch.testing.assert_close(*[torch.autograd.grad(y.square().mean(), model.words.weight) for y in (recomputed, whole)])
with torch.autocast("cpu", dtype=torch.bfloat16):
    for call in (model, torch.compile(model, fullgraph=True)):
        torch.testing.assert_close(call(batches[0]), whole, rtol=0.05, atol=0.1)

state = {name: value.clone() for name, value in model.state_dict().items()}
for name, part in zip("qkv", state.pop("layers.1.attention.qkv.weight").split([24, 12, 12])):
    state[f"layers.1.attention.{name}.weight"] = part


@torch.inference_mode()
def decode(model, forward, ids):
    for layer in model.layers.values():
        layer.attention.make_cache(len(ids))
    with sdpa_kernel(SDPBackend.MATH):
        return torch.cat([forward(ids[:, :3])] + [forward(ids[:, i : i + 1], i) for i in range(3, ids.size(1))], dim=1)


for cache in ("sliced", "indexed", "growing"):
    with torch.device("meta"):
        model = Llama(Arguments("halves", cache))
    print(cache, model.load_state_dict(state, assign=True))
    for forward in (model.eval(), torch.compile(model, fullgraph=True)):
        torch.testing.assert_close(decode(model, forward, batches[0]), whole, rtol=1e-4, atol=1e-4)
    assert not NATIVE or torch.stats(forward).compiles <= 3, torch.stats(forward)
    model.to(dtype=torch.bfloat16)
    torch.testing.assert_close(decode(model, forward, batches[0]), whole, rtol=0.05, atol=0.15)
