"""One call of an op on DTensors, and running it on their local tensors once a rule has chosen the placements."""

import contextlib

import weft
from weft._native import Tensor, _run_op, _values_and_indices
from weft.distributed.tensor._dtensor import DTensor, replicated, wrap
from weft.distributed.tensor.placement_types import REPLICATE, local_extents

# Their results share memory with their first operand. Those of the second set do where that is contiguous.
_VIEWS = set(
    """__getitem__ as_strided broadcast_to chunk diagonal expand moveaxis movedim narrow permute select split split_with_sizes
    squeeze swapaxes swapdims t transpose unbind unflatten unfold unsqueeze view""".split()
)
_RESHAPES = {"flatten", "ravel", "reshape"}

_plain_is_replicated = False


@contextlib.contextmanager
def implicit_replication() -> Iterator[None]:
    """Inside, a plain tensor that meets a DTensor counts as replicated."""
    global _plain_is_replicated
    outer, _plain_is_replicated = _plain_is_replicated, True
    try:
        yield
    finally:
        _plain_is_replicated = outer


def tensors_in(value: object, found: list[Tensor]) -> list[Tensor]:
    if isinstance(value, Tensor):
        found.append(value)
    elif type(value) is tuple or type(value) is list:
        for item in value:
            tensors_in(item, found)
    return found


def _replace_tensors(value: object, replacements: Iterator[Tensor]) -> object:
    if isinstance(value, Tensor):
        return next(replacements)
    if type(value) is tuple or type(value) is list:
        return type(value)([_replace_tensors(item, replacements) for item in value])
    return value


def _map_results(fn: Callable[[Tensor, int | None], Tensor], result: object) -> object:
    """`fn` also gets each tensor's position, which is None for a lone one."""
    if isinstance(result, Tensor):
        return fn(result, None)
    if not isinstance(result, (tuple, list)) or not result or not isinstance(result[0], Tensor):
        return result
    items = [fn(item, position) for position, item in enumerate(result)]
    return type(result)(items) if type(result) in (tuple, list) else _values_and_indices(type(result).__name__, *items)


def _at(result: object, position: int | None) -> Tensor:
    return result if position is None else result[position]


def store(target: DTensor, local: Tensor, placements: tuple) -> None:
    """Gives `target` the values of which `local` is this rank's part. It may be the target's own, already written."""
    if local is not target._local:
        target._local.copy_(wrap(local, target.device_mesh, placements, target.shape)._local_in(target.placements))
    if target._moves is not None:
        target._moves.clear()
    if target._write_back is not None:
        target._write_back(target)


class Call:
    """`operands` are the tensors among `arguments`, in order, each as a DTensor. An op that `mutates` writes the first."""

    def __init__(self, op: Callable, name: str, arguments: dict, mutates: bool = False) -> None:
        self.op, self.name, self.arguments, self.mutates = op, name, arguments, mutates
        self.given, self.places, self.whole_result = [], [], None
        for key, value in arguments.items():
            if value is not None and len(self.given) < len(tensors_in(value, self.given)):
                self.places.append(key)
        self.mesh = [tensor for tensor in self.given if isinstance(tensor, DTensor)][0].device_mesh
        self.operands = [self.admit(tensor) for tensor in self.given]
        self.everywhere = (REPLICATE,) * self.mesh.ndim

    def admit(self, tensor: Tensor) -> DTensor:
        if isinstance(tensor, DTensor):
            if tensor.device_mesh is not self.mesh and tensor.device_mesh != self.mesh:
                raise RuntimeError(f"{self.op.__name__} got DTensors on different meshes: {self.mesh} and {tensor.device_mesh}")
            return tensor
        if not _plain_is_replicated and tensor.ndim > 0 and tensor.numel() != 1:
            raise RuntimeError(
                f"{self.op.__name__} got mixed torch.Tensor and DTensor, and the plain one may differ between ranks: "
                "convert it with DTensor.from_local or distribute_tensor"
            )
        return replicated(tensor, self.mesh)

    def changed(self, **arguments: object) -> "Call":
        return Call(self.op, self.name, {**self.arguments, **arguments}, self.mutates)

    def on(self, tensors: Sequence[Tensor], *block: Sequence[int], **changes: object) -> object:
        """Runs the op itself on `tensors` in the operands' places."""
        arguments, replacements = dict(self.arguments), iter(tensors)
        for key in self.places:
            arguments[key] = _replace_tensors(arguments[key], replacements)
        arguments.update(changes)
        return _run_op(self.op, arguments, *block)

    def meta(self) -> object:
        """The result for whole tensors, without data. It comes before any traffic, so every rank raises a bad call's error."""
        if self.whole_result is None:
            # The op may read a 0-d operand as a number. One on a GPU is fetched only if it does.
            try:
                self.whole_result = self._on_shells(lambda number: number._local.detach() if number.is_cpu else number)
            except RuntimeError:
                if not any([operand.ndim == 0 and operand.is_cuda for operand in self.operands]):
                    raise
                self.whole_result = self._on_shells(lambda number: number._local.detach().cpu())
        return self.whole_result

    def _on_shells(self, shell_of_number: Callable[[DTensor], Tensor]) -> object:
        shells = [shell_of_number(operand) if operand.ndim == 0 else operand for operand in self.operands]
        if self.mutates:
            shells[0] = weft.empty(shells[0].shape, dtype=shells[0].dtype, device="meta")
        return self.on(shells)

    def drawing(self, tensors: list[Tensor], placements: tuple) -> object:
        """Runs a random op so that it gives this rank's block of the numbers that one process would draw."""
        shape = self.meta().shape
        return self.on(tensors, shape, local_extents(shape, self.mesh, placements)[1])

    def run(
        self,
        wanted: Sequence[tuple],
        placements: tuple,
        gradients: Sequence[tuple] | None = None,
        compute: Callable[[list[Tensor], tuple], object] | None = None,
    ) -> object:
        """Moves the operands to the `wanted` placements, where the op, or `compute`, gives results with `placements`.

        `gradients` say how the operands' gradients will then lie.
        """
        whole = None if placements == self.everywhere and all([each == placements for each in wanted]) else self.meta()
        tensors = self.moved(list(zip(wanted, gradients or [None] * len(wanted))))
        result = self.on(tensors) if compute is None else compute(tensors, placements)
        return self.finish(result, tensors[0], placements, whole, wanted[0] != self.operands[0].placements)

    def moved(self, moves: list[tuple]) -> list[Tensor]:
        """Each operand's local tensor after its move. No move is made twice."""
        tensors = []
        for i, (operand, move) in enumerate(zip(self.operands, moves)):
            twins = [j for j in range(i) if move[0] != operand.placements and self.operands[j] is operand and moves[j] == move]
            known = {} if operand._moves is None else operand._moves
            if move not in known:
                known[move] = tensors[twins[0]] if twins else operand._local_in(*move)
            tensors.append(known[move])
        return tensors

    def run_replicated(self) -> object:
        """What serves any op."""
        return self.run([self.everywhere] * len(self.operands), self.everywhere)

    def finish(self, result: object, first: Tensor, placements: tuple, whole: object, moved: bool) -> object:
        """Wraps what the op made of `first` and the other local tensors. `whole` is None where that is the whole result."""
        source = self.operands[0]
        if self.mutates:
            store(source, first, placements)
            return None if result is None else self.given[0]
        if result is source._local and placements == source.placements:
            return self.given[0]

        def wrapped(local: Tensor, position: int | None) -> DTensor:
            made = wrap(local, self.mesh, placements, local if whole is None else _at(whole, position))
            if (moved or source._write_back is not None) and self.makes_view():
                made._write_back = self.writer(position) if moved else lambda view: source._write_back(source)
            return made

        return _map_results(wrapped, result)

    def makes_view(self) -> bool:
        if self.name == "__getitem__":
            key = self.arguments["key"]
            parts = key if isinstance(key, tuple) else (key,)
            return len(self.operands) == 1 and not any([isinstance(part, (list, tuple, range, bool)) for part in parts])
        return self.name in _VIEWS or (self.name in _RESHAPES and self.operands[0].is_contiguous())

    def writer(self, position: int | None) -> Callable[[DTensor], None]:
        def write_back(view: DTensor) -> None:
            tensors = [operand._local_in(self.everywhere) for operand in self.operands]
            tensors[0] = tensors[0].clone(memory_format=weft.contiguous_format)
            _at(self.on(tensors), position).copy_(view._local_in(self.everywhere))
            store(self.operands[0], tensors[0], self.everywhere)

        return write_back
