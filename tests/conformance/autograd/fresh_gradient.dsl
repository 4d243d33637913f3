# native
# A new `grad` looks the same whether the backward pass made a copy for it or took over a tensor of its own.
import weft


def written_through_view(leaf):
    base = leaf.clone()
    base[1:] = 0
    base.backward(weft.ones(3))


def second_part(leaf):
    (weft.cat([weft.ones(2), leaf]) * 2).sum().backward()


for function in (written_through_view, second_part):
    for step in (function, weft.compile(function)):
        leaf = weft.ones(3, requires_grad=True)
        step(leaf)
        print(leaf.grad.tolist(), leaf.grad._version, leaf.grad.storage_offset())
