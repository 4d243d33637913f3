# A batch of tiny products is fused into the kernel around it on the CPU, and is still listed as a `matmul`.
# native
import weft


def step(a, b):
    return (a @ b).relu()


compiled = weft.compile(step, fullgraph=True)
a = (weft.arange(100 * 4 * 8.0) % 7 - 3).view(100, 4, 8)
b = (weft.arange(100 * 8 * 16.0) % 5 - 2).view(100, 8, 16)
print(weft.equal(compiled(a, b), step(a, b)), weft.stats(compiled).ops.count("matmul"))
