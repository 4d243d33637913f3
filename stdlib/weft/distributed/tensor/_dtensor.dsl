"""DTensor. It lives on `meta` with the whole tensor's shape; its local tensor holds the data and all the history."""

import copy

import weft
from weft._lacking import refuse
from weft._native import Tensor, _make_wrapper, _Wrapper
from weft.autograd import Function
from weft.distributed.device_mesh import checked_mesh
from weft.distributed.tensor._movement import from_first_rank, move
from weft.distributed.tensor.placement_types import REPLICATE, checked, local_extents, part_count, reduced


def on_device_of(mesh: DeviceMesh, tensor: Tensor) -> Tensor:
    return tensor if tensor.device.type in (mesh.device_type, "meta") else tensor.to(mesh.device_type)


def wrap(local: Tensor, mesh: DeviceMesh, placements: tuple, model: Sequence[int] | Tensor, dense: bool = False) -> "DTensor":
    """`model` is the whole shape, or a tensor with the whole's sizes and strides. With `dense`, only their order counts."""
    made = _make_wrapper(DTensor, local, model, dense)
    made.device_mesh, made.placements = mesh, placements
    return made


def replicated(local: Tensor, mesh: DeviceMesh) -> "DTensor":
    return wrap(local, mesh, (REPLICATE,) * mesh.ndim, local)


class Form:
    """All of a DTensor but its data, which is what handling its gradient takes."""

    def __init__(self, tensor: "DTensor") -> None:
        self.mesh, self.placements, self.shape = tensor.device_mesh, tensor.placements, tensor.shape

    def wrap(self, local: Tensor) -> "DTensor":
        return wrap(local, self.mesh, self.placements, self.shape)

    def wrap_gradient(self, local: Tensor | None) -> "DTensor | None":
        if local is None:
            return None
        lies = reduced(self.placements)
        # The gradient of a gradient lies as the tensor itself does.
        return wrap(move(local, self.shape, self.mesh, (lies, lies), (lies, self.placements)), self.mesh, lies, self.shape)

    def unwrap_gradient(self, gradient: Tensor | None) -> Tensor | None:
        if gradient is None:
            return None
        if not isinstance(gradient, DTensor):
            if not weft.is_tensor(gradient) or gradient.numel() != 1:
                raise RuntimeError(f"the gradient of a DTensor must be a DTensor, not a {type(gradient).__name__}")
            gradient = replicated(gradient, self.mesh)
        if gradient.shape != self.shape or gradient.device_mesh != self.mesh:
            raise RuntimeError(
                f"a gradient of {gradient.shape} on {gradient.device_mesh} does not fit a DTensor of {self.shape} on {self.mesh}"
            )
        return gradient._local_in(reduced(self.placements), self.placements)


class _Agree(Function):
    """Gives the replicas the values of the first one."""

    @staticmethod
    def forward(ctx: object, x: Tensor, mesh: DeviceMesh, axes: list[int]) -> Tensor:
        return from_first_rank(x, mesh, axes)

    @staticmethod
    def backward(ctx: object, gradient: Tensor) -> tuple:
        return gradient, None, None


def _whole_like(local: Tensor, shape: Sequence[int], stride: Sequence[int] | None) -> Sequence[int] | Tensor:
    if stride is not None:
        return weft.empty_strided(shape, stride, device="meta")
    if local.is_contiguous():
        return shape
    order = sorted(range(local.ndim), key=lambda dim: -local.stride(dim))
    return weft.empty([shape[dim] for dim in order], device="meta").permute([order.index(dim) for dim in range(local.ndim)])


def _of_local(name: str) -> property:
    return property(lambda self: getattr(self._local, name))


class DTensor(_Wrapper):
    """One tensor, of which each rank of `device_mesh` holds what `placements` say."""

    # Set on a view that had to be a copy. It is called with the view after each write, to pass that on to the base.
    _write_back = None
    # A dict on one that several layers take in turn: what `_local_in` gave the first of them, by its arguments.
    _moves = None
    _wrap = staticmethod(wrap)

    def __new__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError("a DTensor is made by distribute_tensor or DTensor.from_local")

    @staticmethod
    def from_local(
        local_tensor: Tensor,
        device_mesh: DeviceMesh | None = None,
        placements: Sequence[Placement] | None = None,
        *,
        run_check: bool = False,
        shape: Sequence[int] | None = None,
        stride: Sequence[int] | None = None,
        grad_placements: Sequence[Placement] | None = None,
    ) -> "DTensor":
        """The DTensor of which this is the rank's part. Uneven shards need `shape`. `run_check` makes the replicas agree."""
        if not weft.is_tensor(local_tensor) or isinstance(local_tensor, DTensor):
            raise RuntimeError(f"from_local takes a plain tensor, not a {type(local_tensor).__name__}")
        mesh = checked_mesh(device_mesh)
        local, placements = on_device_of(mesh, local_tensor), checked(placements, mesh, local_tensor.ndim)
        if shape is None:
            if stride is not None:
                raise RuntimeError("from_local takes a stride only together with a shape")
            shape = [size * part_count(mesh, placements, [dim]) for dim, size in enumerate(local.shape)]
        elif len(shape) != local.ndim or local_extents(shape, mesh, placements)[0] != list(local.shape):
            raise RuntimeError(f"{list(local.shape)} is not this rank's part of {list(shape)} under {placements}")
        if run_check:
            local = _Agree.apply(local, mesh, [axis for axis, each in enumerate(placements) if each is REPLICATE])
        if grad_placements is not None:
            back = (reduced(placements), checked(grad_placements, mesh, local.ndim))
            local = move(local, shape, mesh, (placements, placements), back)
        local = local.view_as(local) if local.requires_grad and weft.is_grad_enabled() else local.detach()
        return wrap(local, mesh, placements, _whole_like(local, shape, stride))

    def _local_in(self, placements: tuple, grad_placements: tuple | None = None) -> Tensor:
        """This rank's part under other placements. `grad_placements` say how the gradient of the result will lie."""
        if grad_placements is None:
            if placements == self.placements:
                return self._local
            grad_placements = reduced(placements)
        back = (grad_placements, reduced(self.placements))
        return move(self._local, self.shape, self.device_mesh, (self.placements, placements), back)

    def _plain(self, placements: tuple, grad_placements: Sequence[Placement] | None) -> Tensor:
        local = self._local_in(placements, grad_placements and checked(grad_placements, self.device_mesh, self.ndim))
        # Handing out the local tensor itself would let a caller change this DTensor's history.
        return local.view_as(local) if local is self._local and weft.is_grad_enabled() else local

    def to_local(self, *, grad_placements: Sequence[Placement] | None = None) -> Tensor:
        """This rank's part, on the same memory."""
        return self._plain(self.placements, grad_placements)

    def full_tensor(self, *, grad_placements: Sequence[Placement] | None = None) -> Tensor:
        """The whole tensor, on every rank."""
        return self._plain((REPLICATE,) * self.device_mesh.ndim, grad_placements)

    def redistribute(
        self,
        device_mesh: DeviceMesh | None = None,
        placements: Sequence[Placement] | None = None,
        *,
        async_op: bool = False,
        forward_dtype: dtype | None = None,
        backward_dtype: dtype | None = None,
    ) -> "DTensor":
        """The same values under other placements. Collectives wait only at the first use, whatever `async_op` says."""
        if placements is None:
            raise RuntimeError("redistribute needs placements")
        if device_mesh is not None and device_mesh != self.device_mesh:
            raise NotImplementedError("Weft lacks redistributing from one mesh to another")
        refuse("redistribute", backward_dtype=backward_dtype not in (None, forward_dtype or self.dtype))
        placements = checked(placements, self.device_mesh, self.ndim)
        source = self if forward_dtype is None else self.to(forward_dtype)
        if placements == source.placements:
            # The result of an op is no leaf, even where nothing moves.
            return source[...] if source._local.requires_grad else source
        return wrap(source._local_in(placements), self.device_mesh, placements, self.shape)

    def _alias(self, local: Tensor) -> "DTensor":
        """A DTensor for a tensor on the local one's memory, outside its history."""
        alias = wrap(local, self.device_mesh, self.placements, self)
        if self._write_back is not None:
            alias._write_back = weft.no_grad()(lambda view: self._write_back(self))
        return alias

    _local_tensor = property(lambda self: self._local)
    device, is_cpu, is_cuda, is_meta = [_of_local(name) for name in ("device", "is_cpu", "is_cuda", "is_meta")]
    grad_fn, is_leaf, retains_grad, _version = [_of_local(name) for name in ("grad_fn", "is_leaf", "retains_grad", "_version")]
    T = H = property(lambda self: self.permute(list(range(self.ndim))[::-1]))
    mT = mH = property(lambda self: self.transpose(-2, -1))

    @property
    def requires_grad(self) -> bool:
        return self._local.requires_grad

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        self._local.requires_grad = wanted

    @property
    def grad(self) -> "DTensor | None":
        gradient = self._local.grad
        return None if gradient is None else wrap(gradient, self.device_mesh, reduced(self.placements), self.shape)

    @grad.setter
    def grad(self, gradient: "DTensor | None") -> None:
        self._local.grad = None if gradient is None else Form(self).unwrap_gradient(gradient)

    @grad.deleter
    def grad(self) -> None:
        self._local.grad = None

    @property
    def data(self) -> "DTensor":
        return self._alias(self._local.data)

    @data.setter
    def data(self, other: "DTensor") -> None:
        if not isinstance(other, DTensor):
            raise RuntimeError(f"a {type(other).__name__} cannot become the data of a DTensor")
        self._local.data = other._local
        Tensor.data.fset(self, weft.empty_strided(other.shape, other.stride(), dtype=other.dtype, device="meta"))
        self.device_mesh, self.placements = other.device_mesh, other.placements

    def register_hook(self, hook: Callable[["DTensor"], "DTensor | None"]) -> HookHandle:
        form = Form(self)
        return self._local.register_hook(lambda gradient: form.unwrap_gradient(hook(form.wrap_gradient(gradient))))

    def register_post_accumulate_grad_hook(self, hook: Callable[["DTensor"], None]) -> HookHandle:
        return self._local.register_post_accumulate_grad_hook(lambda local: hook(self))

    def untyped_storage(self) -> UntypedStorage:
        return self._local.untyped_storage()

    def _twin(self, local: Tensor, attributes: dict) -> "DTensor":
        twin = wrap(local, self.device_mesh, self.placements, self)
        twin.__dict__.update(attributes)
        return twin

    def _own_attributes(self) -> dict:
        return {name: value for name, value in self.__dict__.items() if name not in ("_local", "_moves", "_write_back")}

    def __copy__(self) -> "DTensor":
        return self._twin(copy.copy(self._local), self._own_attributes())

    def __deepcopy__(self, memo: dict) -> "DTensor":
        return self._twin(copy.deepcopy(self._local, memo), copy.deepcopy(self._own_attributes(), memo))

    def __iter__(self) -> Iterator["DTensor"]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d tensor")
        return iter(self.unbind())

    def __repr__(self) -> str:
        """It shows this rank's part, so one rank may print alone."""
        return f"DTensor(local_tensor={self._local.detach()!r}, device_mesh={self.device_mesh}, placements={self.placements})"

    def __format__(self, format_spec: str) -> str:
        return format(self.detach().full_tensor(), format_spec) if self.ndim == 0 or format_spec else repr(self)
