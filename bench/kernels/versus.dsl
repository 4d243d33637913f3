# Times eager products and attention on one thread, in microseconds of CPU time, at best. scripts/reference runs it on PyTorch.
import time

import weft
import weft.nn.functional as F

weft.set_num_threads(1)


def best(work):
    times = []
    while len(times) < 3 or sum(times) < 0.05:
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return round(min(times) * 1e6)


def product(a, b):
    return best(lambda: a @ b)


def layer(tokens, inputs, outputs):
    x, weight, gradient = weft.rand(tokens, inputs), weft.rand(outputs, inputs), weft.rand(tokens, outputs)
    print("linear", tokens, inputs, outputs, product(x, weight.T), product(gradient, weight), product(gradient.T, x))


def attention(batch, heads, length, depth):
    qkv = [weft.rand(batch, length, heads, depth).transpose(1, 2).requires_grad_() for _ in range(3)]
    out = F.scaled_dot_product_attention(*qkv, is_causal=True)
    gradient = weft.rand_like(out)
    forward = best(lambda: F.scaled_dot_product_attention(*qkv, is_causal=True))
    backward = best(lambda: weft.autograd.grad(out, qkv, gradient, retain_graph=True))
    print("attention", batch, heads, length, depth, forward, backward)


for sizes in [(512, 256, 256), (512, 256, 1024), (512, 64, 192), (333, 211, 157), (1024, 1024, 4096)]:
    layer(*sizes)
for tokens in [1, 8, 32]:
    layer(tokens, 768, 3072)
for sizes in [(8, 2, 64, 32), (4, 4, 128, 64), (1, 12, 1024, 64)]:
    attention(*sizes)
