# A view that shows elements many times sums their gradients, also after its base was written to.
import weft


def step(leaf):
    base = leaf * 1
    views = [base.unfold(1, 2, 1), base[:, 1:].unfold(0, 2, 1), base.as_strided((3, 3), (1, 2)), base[:, ::2]]
    base.mul_(3)
    slopes = [weft.autograd.grad((view * view).sum(), leaf, create_graph=True)[0] for view in views]
    return slopes + [weft.autograd.grad(slopes[0].sum(), leaf)[0]]


for function in (step, weft.compile(step, dynamic=True)):
    for rows in (3, 4):
        for slope in function(weft.arange(rows * 3.0).view(rows, 3).requires_grad_()):
            print(slope.tolist())
