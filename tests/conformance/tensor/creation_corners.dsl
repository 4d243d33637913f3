# Making, converting and inspecting tensors with odd arguments, no elements and no dimensions.
import weft
from probing import counting, probe

T = weft.tensor

probe(
    "literals", [],
    lambda: T([]), lambda: T([[], []]), lambda: T([True, 2]), lambda: T([1, 2.5]), lambda: T(((1, 2), [3, 4])),
    lambda: T(range(3)), lambda: T([[1], [2, 3]]), lambda: T([[1], 2]), lambda: T([1, [2]]), lambda: T("a"),
    lambda: T(["a"]), lambda: T(None), lambda: T({1}), lambda: T([2.7, -2.7], dtype=weft.long),
    lambda: T([300], dtype=weft.uint8), lambda: T([-1], dtype=weft.uint8), lambda: T(200, dtype=weft.int8),
    lambda: T([1e40]), lambda: T([weft.nan], dtype=weft.int32), lambda: T([0.5, 0], dtype=weft.bool),
    lambda: T([T(1), T(2.5)]), lambda: T([T([1]), T([2])]), lambda: T([T(1).int(), 2]),
    lambda: T([T(1.0).double(), 2.0]), lambda: T(1, requires_grad=True), lambda: T(1.0, dtype=int),
    lambda: T(1, dtype="float32"), lambda: T([1], device="meta"), lambda: T(1, device="gpu"),
    lambda: T(weft.Size([2, 3])), lambda: T([2**63 - 1]), lambda: weft.Tensor([1, 2]), lambda: weft.Tensor(2, 3).shape,
    lambda: weft.Tensor(), lambda: weft.LongTensor([1.5]), lambda: weft.scalar_tensor(2), lambda: weft.asarray([1, 2]),
    lambda: weft.frombuffer(b"\x01\x00\x02\x00", dtype=weft.uint16),
    lambda: weft.frombuffer(b"abc", dtype=weft.uint8, count=1, offset=2),
    lambda: weft.frombuffer(b"abc", dtype=weft.int32), lambda: weft.frombuffer(b"", dtype=weft.uint8),
)

probe(
    "filled", [],
    lambda: weft.zeros(()), lambda: weft.zeros(), lambda: weft.zeros(size=(2,)), lambda: weft.ones([2, 0]),
    lambda: weft.ones(-1), lambda: weft.ones(2.0), lambda: weft.ones((1,), 2), lambda: weft.ones(T(2)),
    lambda: weft.ones(2, dtype=weft.bool), lambda: weft.full((2,), 1), lambda: weft.full([1], True),
    lambda: weft.full((), 0.5), lambda: weft.full((1,), T(3)), lambda: weft.full((1,), 300, dtype=weft.int8),
    lambda: weft.full((2,), -1e9, dtype=weft.half), lambda: weft.full(2, 1),
    lambda: weft.full((2,), 2.9, dtype=weft.long), lambda: weft.full((2,), -1, dtype=weft.uint8),
    lambda: weft.full((2,), weft.inf, dtype=weft.long), lambda: weft.ones(2, out=weft.empty(2)),
    lambda: weft.ones(2, out=weft.empty(0).long()), lambda: weft.empty(2, 3, device="meta"), lambda: weft.eye(0),
    lambda: weft.eye(2, 3, dtype=weft.bool), lambda: weft.eye(-1), lambda: weft.empty_strided((2, 3), (1, 2)).fill_(1),
    lambda: weft.zeros(2, layout=weft.strided),
)

probe(
    "ranges", [],
    lambda: weft.arange(0), lambda: weft.arange(-1), lambda: weft.arange(5, 0, -2), lambda: weft.arange(0, 1, 0.3),
    lambda: weft.arange(1, 2, 0), lambda: weft.arange(2.5), lambda: weft.arange(end=3),
    lambda: weft.arange(1, end=4, step=2), lambda: weft.arange(T(3)), lambda: weft.arange(3, dtype=weft.half),
    lambda: weft.arange(weft.inf), lambda: weft.arange(0.0, 5, 2.0, dtype=weft.int32),
    lambda: weft.arange(1, 1.3, 0.1), lambda: weft.arange(2**62, 2**62 + 2), lambda: weft.arange(3, 3, -1),
    lambda: weft.arange(3, device="meta"), lambda: weft.arange(254, 258, dtype=weft.uint8),
    lambda: weft.arange(2, dtype=weft.bool), lambda: weft.arange(), lambda: weft.linspace(0, 1, 0),
    lambda: weft.linspace(2, 5, 1), lambda: weft.linspace(1, -1, 5), lambda: weft.linspace(0, 10, 4, dtype=weft.long),
    lambda: weft.linspace(0, 1, -1), lambda: weft.linspace(0, 1), lambda: weft.linspace(T(0.0), T(2), steps=3),
    lambda: weft.logspace(0, 3, 4, base=2),
)

probe(
    "like", [counting(2, 3)],
    lambda x: weft.zeros_like(x.T), lambda x: weft.ones_like(x[:, ::2], dtype=weft.int8),
    lambda x: weft.full_like(x.long(), 2.5), lambda x: weft.zeros_like([1]),
    lambda x: weft.ones_like(x.T, memory_format=weft.contiguous_format), lambda x: weft.ones_like(x[:1].expand(2, 3)),
    lambda x: x.new_zeros(()), lambda x: x.new_ones(1, 2), lambda x: x.half().new_full((2,), 3),
    lambda x: x.long().new_tensor([1.5]), lambda x: x.new_empty(0, 2), lambda x: x.new([1, 2]),
    lambda x: x.new_zeros(2, device="meta"), lambda x: weft.as_tensor(x),
    lambda x: weft.as_tensor(x, dtype=weft.float64), lambda x: T(x),
    lambda x: weft.ones_like(x, requires_grad=True).requires_grad, lambda x: weft.rand_like(x.T).is_contiguous(),
    lambda x: weft.randn_like(x.long()), lambda x: weft.randint_like(x, 3, 4), lambda x: weft.Tensor(x.detach()),
)

HERE = weft.get_default_device().type
probe(
    "convert", [counting(2, 3)],
    lambda x: x.to(), lambda x: x.to(HERE), lambda x: x.to("cpu", weft.float64), lambda x: x.to(x.long()),
    lambda x: x.to(weft.float32, False, True), lambda x: x.to(device=None), lambda x: x.to(HERE, non_blocking=True),
    lambda x: x.to("meta"), lambda x: x.to("meta").cpu(), lambda x: x.to([]), lambda x: x.to(float),
    lambda x: x.T.to(weft.int32), lambda x: x.T.to(weft.float64, memory_format=weft.contiguous_format),
    lambda x: x.T.to(memory_format=weft.contiguous_format), lambda x: x.to("cpu:0").device,
    lambda x: x.type(weft.long), lambda x: x.cpu().type(), lambda x: x.type("torch.DoubleTensor"),
    lambda x: x.type(weft.LongTensor), lambda x: x.type_as(x > 0), lambda x: x.T.contiguous(),
    lambda x: x.contiguous(), lambda x: x[:0].T.contiguous(), lambda x: x.T.clone(), lambda x: x[:, ::2].T.clone(),
    lambda x: x[:1].expand(2, 3).clone(), lambda x: x.byte(), lambda x: x.data, lambda x: x.copy_(x[0].flip(0)),
    lambda x: x.copy_(T([1, 2])), lambda x: x.copy_(x), lambda x: x.copy_(3), lambda x: x.copy_(x[None].clone()),
    lambda x: x.fill_(x[0, 1].clone()), lambda x: x.fill_(T([1.0])), lambda x: x.long().fill_(2.9),
    lambda x: x.half().fill_(1e9), lambda x: x[0].zero_(), lambda x: x.fill_("1"), lambda x: x.to("meta").item(),
    lambda x: x.to("meta")[[0], 1:], lambda x: x.to("meta").T.reshape(-1).topk(2), lambda x: x.copy_(x.to("meta")),
    lambda x: x.to("meta").copy_(x), lambda x: x.to("meta").nonzero(), lambda x: x.to("meta").tolist(),
    lambda x: weft.cat([x, x.to("meta")]),
)

probe(
    "breaking", [T([[1.0, -2.0], [0.5, 3.0]])],
    lambda x: x.view(weft.int32), lambda x: x.view(weft.uint8), lambda x: x.view(dtype=weft.int64),
    lambda x: x.T.view(weft.int32), lambda x: x.T.view(weft.uint8), lambda x: x[:, :1].view(weft.int64),
    lambda x: x[0, 0].view(weft.half), lambda x: x[1].view(weft.bfloat16),
    lambda x: x.view(-1)[1:3].view(weft.float64), lambda x: x.long()[1].as_strided((3,), (1,), 0),
    lambda x: x.as_strided((4, 4), (4, 1)), lambda x: x.as_strided((2, 2), (1, 1), 1), lambda x: 3 in x,
    lambda x: 2 in x,
    whole=False,
)

probe(
    "inspect", [counting(2, 3)],
    lambda x: x.size(-2), lambda x: x.size(dim=2), lambda x: x[0, 0].size(0), lambda x: x[0, 0].stride(),
    lambda x: x[1, 1:].storage_offset(), lambda x: x.nbytes, lambda x: x.shape.numel(), lambda x: x.T.is_contiguous(),
    lambda x: x[:1].T.is_contiguous(), lambda x: len(x[:0]), lambda x: x.item(), lambda x: x[:0].item(),
    lambda x: x[:1, :1].item(), lambda x: x.T.tolist(), lambda x: float(x), lambda x: int(x[0, 0]),
    lambda x: bool(x[:0]), lambda x: x[0, 0].is_nonzero(), lambda x: x[0, 0].long().item(),
    lambda x: x.bfloat16()[0, 1].item(), lambda x: x.shape[::-1], lambda x: x.shape + (1,), lambda x: (1,) + x.shape,
    lambda x: x.shape * 2, lambda x: x.shape[2], lambda x: x.shape == (2, 3), lambda x: x.shape.index(3),
    lambda x: weft.Size([1.5]), lambda x: type(x.shape[:1]).__name__, lambda x: type(x.shape * 2).__name__,
    lambda x: type((1,) + x.shape).__name__, lambda x: x.is_signed(),
)

probe(
    "random", [counting(2, 3)],
    lambda x: weft.rand(()).shape, lambda x: weft.randn(0, 2), lambda x: weft.rand(2, dtype=weft.long),
    lambda x: weft.rand(-1), lambda x: weft.randint(3, 4, (2,)), lambda x: weft.randint(1, size=(2,)),
    lambda x: weft.randint(low=5, high=6, size=[1], dtype=weft.half), lambda x: weft.randint(0, (1,)),
    lambda x: weft.randint(5, 2), lambda x: weft.randint(0, 300, (1,), dtype=weft.uint8),
    lambda x: weft.randint(high=1, size=()), lambda x: weft.randperm(0), lambda x: weft.randperm(1, dtype=weft.int32),
    lambda x: weft.randperm(-1), lambda x: weft.randperm(300, dtype=weft.uint8),
    lambda x: weft.bernoulli(T([0.0, 1.0])), lambda x: weft.bernoulli(T([1.5])), lambda x: x.long().bernoulli_(1.0),
    lambda x: x.detach().bernoulli_(T([0.0, 1.0, 0.0])), lambda x: x.detach().normal_(2, 0),
    lambda x: x.normal_(0, -1), lambda x: x.long().normal_(), lambda x: x.detach().uniform_(3, 3),
    lambda x: x.uniform_(1, 0), lambda x: x.long().random_(4, 5), lambda x: x.long().random_(1),
    lambda x: x.long().random_().min() >= 0, lambda x: weft.normal(x.detach(), 0.0),
    lambda x: weft.normal(1.0, 0.0, (2,)), lambda x: T([0.0, 2.0]).multinomial(1),
    lambda x: T([[0.0, 2.0], [1, 0]]).multinomial(3, True), lambda x: T([0.0, 0.0]).multinomial(1),
    lambda x: T([-1.0, 2.0]).multinomial(1), lambda x: T([weft.nan]).multinomial(1), lambda x: T([1]).multinomial(1),
    lambda x: T([1.0]).multinomial(0), lambda x: T([[[1.0]]]).multinomial(1), lambda x: weft.rand(2, generator=3),
    lambda x: weft.randn(2, device="meta"),
)
