"""Data parallelism in which each rank holds the whole model."""

from contextlib import contextmanager

import weft
from weft import collectives
from weft._groups import resolve
from weft._lacking import missing_names, refuse
from weft._native import _modes
from weft.distributed._buckets import into_buckets
from weft.distributed._nested import move_to, tensors_with_history
from weft.distributed._shards import local_of
from weft.nn.module import Module
from weft.nn.parallel._reduction import Reduction


class DistributedDataParallel(Module):
    """Starts all ranks from the weights of the group's first, and averages their gradients during each backward pass.

    Unused parameters always work. The arguments from `find_unused_parameters` to `static_graph` only tune PyTorch's speed.
    """

    def __init__(
        self,
        module: Module,
        device_ids: list | None = None,
        output_device: object = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: ProcessGroup | None = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        *,
        device_mesh: DeviceMesh | None = None,
        forward_sync_buffers: bool | None = None,
    ) -> None:
        super().__init__()
        if process_group is not None and device_mesh is not None:
            raise RuntimeError("DistributedDataParallel takes a process_group or a device_mesh, not both")
        _check_module(module, device_ids, output_device)
        refuse("DistributedDataParallel", dim=dim != 0)
        self.module, self.find_unused_parameters = module, find_unused_parameters
        self.device = local_of(next(module.parameters())).device
        self.device_ids = [self.device.index] if device_ids else None
        self.process_group = resolve(process_group if device_mesh is None else device_mesh.get_group())
        self.bucket_bytes_cap = int((25 if bucket_cap_mb is None else bucket_cap_mb) * 2**20)
        self.broadcast_buffers = broadcast_buffers is not False if forward_sync_buffers is None else forward_sync_buffers
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self._averager = _Averager(self)
        if init_sync:
            with_buffers = self.broadcast_buffers or forward_sync_buffers is not None
            tensors = [*module.parameters(), *(module.buffers() if with_buffers else ())]
            _check_alike(tensors, self.process_group)
            self._broadcast(tensors)

    def forward(self, *args: object, **kwargs: object) -> object:
        if self.broadcast_buffers and self.require_forward_param_sync and self._averager.has_buffers:
            self._broadcast(list(self.module.buffers()))
        if self.device_ids:
            args, kwargs = move_to((args, kwargs), self.device)
        output = self.module(*args, **kwargs)
        self.require_forward_param_sync = _modes.grad_enabled and self.require_backward_grad_sync
        if _modes.grad_enabled:
            self._averager.expect(output, self.require_backward_grad_sync)
        return output

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        """The gradients of calls inside the block stay on their rank. The next pass outside averages the sums."""
        outer, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = outer

    def __setstate__(self, state: dict) -> None:
        """A copy's parameters have no hooks yet."""
        super().__setstate__(state)
        self._averager = _Averager(self)

    def __getstate__(self) -> dict:
        return {**super().__getstate__(), "_averager": None}

    def _broadcast(self, tensors: list[Tensor]) -> None:
        # Through `data`, so that an earlier call, whose backward is still to come, may have saved them.
        targets = dict(enumerate([local_of(tensor).data for tensor in tensors]))
        for bucket in into_buckets(targets, self.bucket_bytes_cap):
            first = collectives.broadcast(weft.cat([targets[i].reshape(-1) for i in bucket]), 0, self.process_group)
            for i, piece in zip(bucket, first.split([targets[i].numel() for i in bucket])):
                if self.process_group.rank() != 0:
                    targets[i].copy_(piece.view(targets[i].shape))


class _Averager:
    """Starts a Reduction in each backward pass that follows a synchronized call."""

    def __init__(self, owner: DistributedDataParallel) -> None:
        self.parameters = [local_of(parameter) for parameter in owner.module.parameters()]
        self.has_buffers = len(list(owner.module.buffers())) > 0
        self.group, self.bucket_bytes = owner.process_group, owner.bucket_bytes_cap
        self.is_expected, self.reduction = False, None
        for parameter in self.parameters:
            if parameter.requires_grad:
                parameter.register_post_accumulate_grad_hook(self._on_parameter)

    def expect(self, output: object, synchronized: bool) -> None:
        """The results' hooks make a rank take part though it used no parameter. The flag covers results of any other type."""
        self.is_expected = synchronized
        for tensor in tensors_with_history(output) if synchronized else ():
            tensor.register_hook(self._begin)

    def _begin(self, gradient: Tensor | None = None) -> None:
        run = _modes.backward_pass
        if self.reduction is None and run.accumulates:
            self.is_expected, self.reduction = False, Reduction(self.parameters, self.group, self.bucket_bytes)
            run.callbacks.insert(0, self.reduction.finish)
            run.cleanups.append(self._forget)

    def _on_parameter(self, parameter: Tensor) -> None:
        if self.is_expected:
            self._begin()
        if self.reduction is not None:
            self.reduction.note_ready(parameter)

    def _forget(self) -> None:
        self.reduction = None


def _check_module(module: Module, device_ids: list | None, output_device: object) -> None:
    if not isinstance(module, Module):
        raise TypeError(f"DistributedDataParallel takes a module, not a {type(module).__name__}")
    if not any([parameter.requires_grad for parameter in module.parameters()]):
        raise RuntimeError("DistributedDataParallel is not needed for a module with no parameter that requires a gradient")
    devices = {local_of(parameter).device for parameter in module.parameters()}
    for named in [*(device_ids or ()), *(() if output_device is None else (output_device,))]:
        device = weft.device(named)
        if device.type == "cuda" and device.index is None:
            device = weft.device("cuda", weft.cuda.current_device())
        if devices != {device} or device.type == "cpu":
            raise ValueError(f"device_ids and output_device must name the module's one GPU, and it is on {list(devices)}")


def _check_alike(tensors: list[Tensor], group: ProcessGroup) -> None:
    """Buckets of equal length could hide tensors of different shapes."""
    digest = 0
    for tensor in tensors:
        for number in (tensor.dim(), tensor.element_size(), *local_of(tensor).shape):
            digest = (digest * 48271 + number + 1) % (2**31 - 1)
    digests = collectives.all_gather(weft.tensor([digest], device="cpu"), 0, group).tolist()
    for rank, other in enumerate(digests):
        if other != digests[0]:
            raise RuntimeError(f"DistributedDataParallel needs one model on all ranks, and ranks 0 and {rank} differ in shapes")


__getattr__ = missing_names("weft.nn.parallel")
