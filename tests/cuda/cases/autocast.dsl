# native
# The dtypes under CUDA's autocast. The expected ones are PyTorch's, on fake CUDA tensors.
import torch
import torch.nn.functional as F

x = torch.ones(4, 4, dtype=torch.bfloat16, device="cuda")
wide = torch.ones(4, 4, device="cuda")
index = torch.zeros(4, 4, dtype=torch.int64, device="cuda")
on_cpu = torch.ones(4, 4, dtype=torch.bfloat16, device="cpu")


def show(**results):
    for dtype in (torch.bfloat16, torch.float32, torch.float64, torch.int64):
        if names := [name for name, result in results.items() if result.dtype == dtype]:
            print(dtype, *names)


with torch.autocast("cuda", torch.bfloat16):
    unary = "acos asin atan cosh sinh tan tanh erfinv erf exp exp2 expm1 log log2 log10 log1p"
    unary += " reciprocal rsqrt sqrt square sigmoid"
    show(**{name: getattr(x, name)() for name in unary.split()})
    show(**{name: getattr(x, name)() for name in "sum nansum prod mean var norm amax trace".split()})
    show(**{name: getattr(x, name)(1) for name in "softmax log_softmax logsumexp cumsum cumprod".split()})
    show(pow=x.pow(2), power=x**2, of_number=2**x, over=1 / x, halved=x / 2, in_place=x.clone().exp_(), added=x + x)
    show(given=x.sum(dtype=torch.bfloat16), double=x.double().sum(), integers=index.sum(), cpu=on_cpu.sum())
    show(
        layer_norm=F.layer_norm(x, (4,), wide[0], wide[0]),
        rms_norm=F.rms_norm(x, (4,)),
        group_norm=F.group_norm(x, 2),
        normalize=F.normalize(x),
        cosine=F.cosine_similarity(x, x),
        vector_norm=torch.linalg.vector_norm(x),
        softplus=F.softplus(x),
        softmin=F.softmin(x, 1),
        gelu=F.gelu(x),
        silu=F.silu(x),
        mse=F.mse_loss(x, x),
        cross_entropy=F.cross_entropy(x, index[0]),
    )
    show(matmul=wide @ wide, linear=F.linear(wide, wide), mv=wide.mv(wide[0]), einsum=torch.einsum("ij,jk->ik", wide, wide))
    show(dot=x[0].dot(x[0]), mixed_dot=x[0].dot(wide[0]), scatter_add=x.scatter_add(0, index, wide), addcmul=x.addcmul(x, wide))
