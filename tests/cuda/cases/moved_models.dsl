# native
# The usual style: the default device stays the CPU, and tensors and models are moved. Nothing may be made on the wrong device.
import copy

import torch
from torch import nn

torch.set_default_device("cpu")
gpu = torch.device("cuda", torch.cuda.device_count() - 1)
tokens = torch.tensor([0, 2, 2])


def train(model, optimizer):
    optimizer.zero_grad()
    model(tokens.to(model.weight.device)).square().sum().backward()
    norm = nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    return norm.device == model.weight.device


model = nn.Embedding(3, 4)
optimizer = torch.optim.AdamW(model.parameters(), lr=0.1)
train(model, optimizer)
moved = copy.deepcopy(model).to(gpu)
resumed = torch.optim.AdamW(moved.parameters())
resumed.load_state_dict(optimizer.state_dict())
print("resumed", train(model, optimizer), train(moved, resumed), torch.allclose(model.weight, moved.weight.cpu(), atol=1e-6))

spread = [torch.tensor([1.0], device=device, requires_grad=True) for device in (gpu, "cpu")]
(spread[0].cpu() * 3 + spread[1] * 4).backward()
print("clipped", nn.utils.clip_grad_norm_(spread, 1.0).item(), [round(x.grad.item(), 3) for x in spread])

x = torch.arange(6.0, device=gpu)
made = [x[tokens], x * torch.tensor(2.0), torch.isin(1, x), x.multinomial(2), x.long().bincount()]
made.append(nn.init.trunc_normal_(x.clone()))
print("on the GPU", [y.device == gpu for y in made])
print("types", x.type(), x.type("torch.LongTensor").device, tokens.type("torch.cuda.HalfTensor").type())

state = torch.cuda.get_rng_state_all()
drawn = torch.rand(5, device=gpu)
torch.cuda.set_rng_state_all(state)
print("random", torch.equal(drawn.cpu(), torch.rand(5)), torch.cuda.get_rng_state().device)
