"""One run of a schedule, as it carries activations and gradients between stages.

Each message describes its own tensors, so shapes may change at any time, and no stage runs just to find them out. A send
never blocks, and a message that arrives before it is wanted is put aside. So ranks need not agree on the order of
messages, and any schedule whose passes can be ordered at all runs without a deadlock.
"""

import json

import weft
import weft.distributed as dist
from weft.distributed.tensor import DTensor, Partial, Replicate, Shard


def _describe_placement(placement: Placement) -> int | str | None:
    return placement.dim if placement.is_shard() else placement.reduce_op if placement.is_partial() else None


def _placement_from(description: int | str | None) -> Placement:
    return Replicate() if description is None else Shard(description) if isinstance(description, int) else Partial(description)


class Parcel:
    """A tensor as it travels: this rank's data, and what it takes to make the whole again."""

    def __init__(self, data: Tensor, description: dict) -> None:
        self.data, self.description = data, description

    @staticmethod
    def pack(x: Tensor) -> Parcel:
        data, description = x.detach(), {"requires_grad": x.requires_grad}
        if isinstance(x, DTensor):
            mesh, data = x.device_mesh, data.to_local()
            description["mesh"] = describe_mesh(mesh)
            description["placements"] = [_describe_placement(placement) for placement in x.placements]
            description["whole"] = list(x.shape)
        description["on_gpu"] = data.is_cuda
        return Parcel(data, {**description, "dtype": str(data.dtype).split(".")[-1], "shape": list(data.shape)})

    def unpack(self, device: device, find_mesh: Callable[[list], DeviceMesh], differentiable: bool) -> Tensor:
        """A leaf of a new tape."""
        x, description = self.data.to(device), self.description
        if "mesh" in description:
            placements = [_placement_from(entry) for entry in description["placements"]]
            whole = weft.empty(description["whole"], device="meta")
            x = DTensor.from_local(x, find_mesh(description["mesh"]), placements, shape=whole.shape, stride=whole.stride())
        return x.requires_grad_(differentiable and description["requires_grad"])


def describe_mesh(mesh: DeviceMesh) -> list:
    """What the meshes of two stages have in common, although their ranks differ."""
    return [list(mesh.mesh_dim_names or ()), [mesh.size(dim) for dim in range(mesh.ndim)]]


class Run:
    """This rank's messages in one call of `step` or `eval`. Each names the kind of run, which all ranks must agree on."""

    def __init__(self, schedule: str, stage: PipelineStage, microbatches: int, training: bool) -> None:
        self._group, self._device, self._microbatches, self.training = stage.group, stage.device, microbatches, training
        passes = "forward and backward" if training else "forward only"
        self._kind = f"{schedule} of {stage.num_stages} stages and {microbatches} micro-batches, {passes}"
        self._arrived: dict[str, list] = {}

    def is_last(self, microbatch: int) -> bool:
        return microbatch == self._microbatches - 1

    def send(self, rank: int, label: str, items: list) -> None:
        """`items` are tensors and plain values. `rank` counts within the group."""
        items = [Parcel.pack(item) if weft.is_tensor(item) else item for item in items]
        if rank == self._group.rank():
            self._arrived[label] = items
            return
        contents = [item.description if isinstance(item, Parcel) else item for item in items]
        header = weft.tensor(list(json.dumps([self._kind, label, contents]).encode()), dtype=weft.uint8, device="cpu")
        for tensor in [weft.tensor(len(header), device="cpu"), header] + [x.data for x in items if isinstance(x, Parcel)]:
            dist.send(tensor.contiguous(), group=self._group, group_dst=rank)

    def receive(self, rank: int, label: str) -> list:
        """The items of the message with this label, with a parcel for each tensor."""
        while label not in self._arrived:
            self._receive_next(rank)
        return self._arrived.pop(label)

    def _receive_next(self, rank: int) -> None:
        length = self._receive_tensor(rank, [], weft.int64, "cpu").item()
        kind, label, contents = json.loads(bytes(self._receive_tensor(rank, [length], weft.uint8, "cpu").tolist()).decode())
        if kind != self._kind:
            ours = f"rank {self._group.rank()} runs {self._kind}"
            raise dist.DistError(f"the ranks of a pipeline disagree: {ours}; but rank {rank} runs {kind}")
        self._arrived[label] = [self._receive_parcel(rank, item) if isinstance(item, dict) else item for item in contents]

    def _receive_parcel(self, rank: int, description: dict) -> Parcel:
        dtype = getattr(weft, description["dtype"])
        # Both ends of a message are on the same kind of device.
        device = "cpu" if not description["on_gpu"] else self._device if self._device.type == "cuda" else "cuda"
        return Parcel(self._receive_tensor(rank, description["shape"], dtype, device), description)

    def _receive_tensor(self, rank: int, shape: list[int], dtype: dtype, device: device | str) -> Tensor:
        tensor = weft.empty(shape, dtype=dtype, device=device)
        dist.recv(tensor, group=self._group, group_src=rank)
        return tensor
