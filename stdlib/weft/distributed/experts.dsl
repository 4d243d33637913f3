"""A mixture of experts, and its spread over ranks. Nothing here branches on the routing, so one graph serves them all."""

import weft
import weft.nn.functional as F
from weft import nn
from weft.collectives import all_to_all
from weft.distributed.device_mesh import DeviceMesh
from weft.distributed.tensor import DTensor, Shard, distribute_tensor

EXPERT_WEIGHTS = ("gate", "up", "down")


def _for_product(x: Tensor) -> Tensor:
    """This rank's part of `x`, in the dtype that autocast gives to other products. It leaves `grouped_mm` alone."""
    x = x.to_local() if isinstance(x, DTensor) else x
    lowered = x.device.type != "meta" and weft.is_autocast_enabled(x.device.type) and x.dtype != weft.float64
    return x.to(weft.get_autocast_dtype(x.device.type)) if lowered else x


class MoE(nn.Module):
    """Sends each token to its `top_k` likeliest experts, and adds up their answers, weighted by the router's softmax.

    Expert `e` computes `(silu(x @ gate[e]) * (x @ up[e])) @ down[e]`. No token is dropped, however many choose one expert.
    """

    def __init__(
        self, dim: int, hidden: int, num_experts: int, top_k: int, device: device | None = None, dtype: dtype | None = None
    ) -> None:
        super().__init__()
        for name, size in (("dim", dim), ("hidden", hidden), ("num_experts", num_experts), ("top_k", top_k)):
            if not isinstance(size, int):
                raise TypeError(f"MoE: {name} must be an int, not {type(size).__name__}")
            if size < 1:
                raise ValueError(f"MoE: {name} must be at least 1, not {size}")
        if top_k > num_experts:
            raise ValueError(f"MoE: top_k is {top_k}, but there are only {num_experts} experts")
        self.dim, self.hidden, self.num_experts, self.top_k = dim, hidden, num_experts, top_k
        self.mesh: DeviceMesh | None = None
        self.router = nn.Linear(dim, num_experts, bias=False, device=device, dtype=dtype)
        self.gate = nn.Parameter(weft.empty(num_experts, dim, hidden, device=device, dtype=dtype))
        self.up = nn.Parameter(weft.empty(num_experts, dim, hidden, device=device, dtype=dtype))
        self.down = nn.Parameter(weft.empty(num_experts, hidden, dim, device=device, dtype=dtype))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Fills the experts as `nn.Linear` fills its weight. The router is a module with a method of its own."""
        for weight in (self.gate, self.up, self.down):
            bound = weight.shape[1] ** -0.5
            nn.init.uniform_(weight, -bound, bound)

    def extra_repr(self) -> str:
        return f"dim={self.dim}, hidden={self.hidden}, num_experts={self.num_experts}, top_k={self.top_k}"

    def forward(self, x: Tensor) -> Tensor:
        if isinstance(x, DTensor):
            raise TypeError("MoE takes this rank's own tokens, not a DTensor: pass x.to_local()")
        if x.dim() == 0 or x.shape[-1] != self.dim:
            raise RuntimeError(f"MoE takes tokens of width {self.dim}, but the input has the shape {list(x.shape)}")
        tokens = x.reshape(-1, self.dim)
        weights, chosen = self.router(tokens).softmax(-1).topk(self.top_k)

        # Each token makes top_k rows, which are sorted so that every expert's rows lie together.
        order = chosen.flatten().argsort(stable=True)
        sources = order // self.top_k
        counts = (chosen.reshape(-1, 1) == weft.arange(self.num_experts, device=x.device)).sum(0)
        run = self._run_here if self.mesh is None else self._run_across_ranks
        answers = run(_for_product(tokens)[sources], counts) * weights.flatten()[order].unsqueeze(1)
        return answers.new_zeros(tokens.shape).index_add(0, sources, answers).view(x.shape)

    def _run_here(self, rows: Tensor, counts: Tensor) -> Tensor:
        """Gives the first `counts[0]` rows to this rank's first expert, the next `counts[1]` to its second, and so on."""
        gate, up, down = [_for_product(weight) for weight in (self.gate, self.up, self.down)]
        ends = counts.cumsum(0).int()
        hidden = F.silu(F.grouped_mm(rows, gate, offs=ends)) * F.grouped_mm(rows, up, offs=ends)
        return F.grouped_mm(hidden, down, offs=ends)

    def _run_across_ranks(self, rows: Tensor, counts: Tensor) -> Tensor:
        """Sends each row to the rank that holds its expert, and returns the answers in the order of `rows`."""
        ranks, held = self.mesh.size(), self.gate.to_local().shape[0]
        # Where the experts do not divide evenly, the last ranks hold fewer, or none.
        most = -(-self.num_experts // ranks)
        leaving = F.pad(counts, (0, ranks * most - self.num_experts)).view(ranks, most)
        arriving = all_to_all(leaving, group=self.mesh)
        sends, receives = weft.stack([leaving.sum(1), arriving.sum(1)]).tolist()
        arrived = all_to_all(rows, receives, sends, self.mesh)

        # The rows arrive by sender, and the products need them by expert.
        experts = weft.arange(most, device=rows.device).repeat(ranks)
        order = experts.repeat_interleave(arriving.flatten(), output_size=arrived.shape[0]).argsort(stable=True)
        answers = self._run_here(arrived[order], arriving.sum(0)[:held])
        return all_to_all(weft.zeros_like(answers).index_copy(0, order, answers), sends, receives, self.mesh)


def expert_parallel(moe: MoE, mesh: DeviceMesh) -> MoE:
    """Shards the experts of `moe` over the ranks of `mesh`, in place. From then on all of them must call it together.

    Each rank brings tokens of its own. An expert's gradient is that of the sum of all ranks' losses. The router stays
    whole, so its gradient comes from this rank's tokens alone.
    """
    if not isinstance(moe, MoE):
        raise TypeError(f"expert_parallel takes an MoE, not {type(moe).__name__}")
    if not isinstance(mesh, DeviceMesh):
        raise TypeError(f"expert_parallel takes a DeviceMesh, not {type(mesh).__name__}")
    if mesh.ndim != 1:
        raise ValueError(f"expert_parallel takes a mesh of one dimension, not {mesh.ndim}: pick one, as in mesh['ep']")
    if any([isinstance(getattr(moe, name), DTensor) for name in EXPERT_WEIGHTS]):
        raise ValueError("these experts are already sharded: call expert_parallel once, and before fully_shard")
    for name in EXPERT_WEIGHTS:
        whole = getattr(moe, name)
        setattr(moe, name, nn.Parameter(distribute_tensor(whole.detach(), mesh, [Shard(0)]), whole.requires_grad))
    moe.mesh = mesh
    return moe
