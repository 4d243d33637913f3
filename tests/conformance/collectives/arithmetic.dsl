# On the CPU, reductions go in the order of the ranks and round once, so their bits depend on neither the size nor the rank.
# ranks: 3
# native
import weft
import weft.distributed as dist
from ranks import RANK, say
from weft.collectives import all_gather, all_reduce, reduce_scatter

weft.manual_seed(0)
# Below and above the size at which ranks share the work, and several segments that do not divide evenly.
for count in (3, 1001, 30_003, 1_700_003):
    for dtype in (weft.float32, weft.bfloat16, weft.float16, weft.float64):
        parts = weft.randn(3, count, device="cpu").to(dtype)
        a, b, c = parts.to(weft.promote_types(dtype, weft.float32))
        assert weft.equal(all_reduce(parts[RANK]), (a + b + c).to(dtype)), (count, dtype)
        assert weft.equal(all_reduce(parts[RANK], "avg"), ((a + b + c) / weft.full_like(a, 3)).to(dtype)), (count, dtype)
        whole = parts[RANK, : count // 3 * 3]
        assert weft.equal(all_gather(reduce_scatter(whole)), all_reduce(whole)), (count, dtype)

# The sum is beyond float16, and the average is not.
large = weft.tensor([60000.0], dtype=weft.float16)
assert all_reduce(large.cpu(), "avg").item() == 60000 and abs(all_reduce(large, "avg").item() - 60000) <= 64
for op in ("max", "min"):
    assert all_reduce(weft.tensor([0.0, 1.0, 2.0]).masked_fill(weft.arange(3) == RANK, weft.nan), op).isnan().all()
    part = weft.empty(2)
    dist.reduce_scatter_tensor(part, weft.tensor([weft.nan if RANK == 1 else 0.0, RANK] * 3), op)
    assert part[0].isnan() and part[1].item() == (2 if op == "max" else 0)

flags = weft.tensor([False, RANK == 1, True])
assert [all_reduce(flags, op).tolist() for op in ("sum", "max")] == [[False, True, True]] * 2
assert all_reduce(flags, "min").tolist() == [False, False, True]
assert all_reduce(weft.tensor([100, -100], dtype=weft.int8)).tolist() == [44, -44]
assert all_reduce(weft.tensor([100 * RANK], dtype=weft.uint8), "max").tolist() == [200]
assert all_reduce(weft.tensor([30000, RANK]).to(weft.uint16)).long().tolist() == [24464, 3]
assert all_reduce(weft.ones(0, 3), "max").shape == (0, 3)
dist.all_reduce(flags, dist.ReduceOp.PRODUCT)
assert flags.tolist() == [False, False, True]
product = weft.tensor([RANK + 2, -1], dtype=weft.int32)
dist.all_reduce(product, dist.ReduceOp.PRODUCT)
assert product.tolist() == [24, -1]
say("ok")
