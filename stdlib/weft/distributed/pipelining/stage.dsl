"""One stage of a pipeline: its forward and backward pass over one micro-batch."""

import warnings
from contextlib import nullcontext

import weft
from weft import nn
from weft._groups import resolve
from weft._lacking import missing_names, refuse
from weft.distributed.fsdp import FSDPModule
from weft.distributed.pipelining._run import Parcel, Run, describe_mesh
from weft.distributed.tensor import DTensor
from weft.nn.parallel import DistributedDataParallel


def _as_list(values: object) -> list:
    return list(values) if isinstance(values, (list, tuple)) else [values]


def _describe(values: list) -> list[str]:
    return [f"{value.dtype}{list(value.shape)}" if weft.is_tensor(value) else repr(value) for value in values]


class PipelineStage:
    """Makes `submodule` stage number `stage_index` of `num_stages`, which run in turn on the ranks of `group`.

    Shapes need no declaring. The examples (`input_args`, `output_args` and their gradients) are compared with the first
    micro-batch, and a difference is a warning. A DTensor from the stage before lands on the mesh that
    `get_mesh(mesh_dim_names, None)` returns, or else on the like mesh of an example or a parameter.
    """

    def __init__(
        self,
        submodule: nn.Module,
        stage_index: int,
        num_stages: int,
        device: device | str,
        input_args: Tensor | tuple[Tensor, ...] | None = None,
        output_args: Tensor | tuple[Tensor, ...] | None = None,
        output_grads: Tensor | tuple[Tensor | None, ...] | None = None,
        input_grads: Tensor | tuple[Tensor | None, ...] | None = None,
        group: ProcessGroup | DeviceMesh | None = None,
        dw_builder: None = None,
        get_mesh: Callable[[tuple[str, ...], None], DeviceMesh] | None = None,
    ) -> None:
        refuse("PipelineStage", dw_builder=dw_builder is not None)
        if not isinstance(submodule, nn.Module):
            raise TypeError(f"a pipeline stage is a Module, not a {type(submodule).__name__}")
        if not 0 <= stage_index < num_stages:
            raise ValueError(f"stage_index {stage_index} is out of range for {num_stages} stages")
        self.submod, self.stage_index, self.num_stages, self.device = submodule, stage_index, num_stages, weft.device(device)
        self.is_first, self.is_last = stage_index == 0, stage_index == num_stages - 1
        self.group = resolve(group)
        self.group_rank, self.group_size = self.group.rank(), self.group.size()
        if self.group_size > num_stages:
            raise RuntimeError(f"a pipeline of {num_stages} stages cannot use a group of {self.group_size} ranks")

        given = {"input_args": input_args, "output_args": output_args, "input_grads": input_grads, "output_grads": output_grads}
        examples = {name: _as_list(values) for name, values in given.items() if values is not None}
        self._expected = {name: _describe(values) for name, values in examples.items()}
        self._get_mesh = get_mesh
        self._meshes = [x.device_mesh for values in examples.values() for x in values if isinstance(x, DTensor)]

    def _find_mesh(self, wanted: list) -> DeviceMesh:
        names = tuple(wanted[0])
        if self._get_mesh is not None:
            return self._get_mesh(names, None)
        for mesh in self._meshes + [p.device_mesh for p in self.submod.parameters() if isinstance(p, DTensor)]:
            if names and all([name in (mesh.mesh_dim_names or ()) for name in names]):
                mesh = mesh[names]
            if describe_mesh(mesh) == wanted:
                return mesh
        raise RuntimeError(f"stage {self.stage_index} got a DTensor on a mesh {names} that it does not know: pass get_mesh")

    def _compare_with_example(self, name: str, values: list) -> None:
        expected = self._expected.pop(name, None)
        if expected is not None and expected != _describe(values):
            message = f"stage {self.stage_index} has {name} of {expected}, but its micro-batch gives {_describe(values)}"
            warnings.warn(message, stacklevel=2)

    def _send(self, run: Run, offset: int, microbatch: int, values: list) -> None:
        """`offset` is 1 for the next stage, and -1 for the one before."""
        other = self.stage_index + offset
        run.send(other % self.group_size, f"{self.stage_index} to {other}: {microbatch}", values)

    def _receive(self, run: Run, offset: int, microbatch: int) -> list:
        other = self.stage_index + offset
        return run.receive(other % self.group_size, f"{other} to {self.stage_index}: {microbatch}")

    def _forward(self, run: Run, microbatch: int, args: tuple, kwargs: dict) -> tuple[list, object]:
        """Returns the inputs and the output. Only the first stage takes `args`."""
        inputs = list(args)
        if not self.is_first:
            items = self._receive(run, -1, microbatch)
            inputs = [x.unpack(self.device, self._find_mesh, run.training) if isinstance(x, Parcel) else x for x in items]
        self._compare_with_example("input_args", inputs)
        # Data-parallel ranks need to exchange their gradients only once, after the last micro-batch.
        defers = isinstance(self.submod, DistributedDataParallel) and not run.is_last(microbatch)
        with self.submod.no_sync() if defers else nullcontext():
            output = self.submod(*inputs, **kwargs)
        outputs = _as_list(output)
        self._compare_with_example("output_args", outputs)
        if not self.is_last:
            for value in outputs:
                if not (value is None or weft.is_tensor(value) or isinstance(value, (bool, int, float, str))):
                    raise TypeError(
                        f"stage {self.stage_index} cannot pass on a {type(value).__name__}: "
                        "return a tensor, or a flat tuple of tensors, numbers, strings and None"
                    )
            self._send(run, 1, microbatch, outputs)
        return inputs, output

    def _receive_gradients(self, run: Run, microbatch: int, outputs: list) -> tuple[list[Tensor], list[Tensor]]:
        """The outputs that later stages have used, and their gradients."""
        gradients = [
            None if parcel is None else parcel.unpack(self.device, lambda _, like=output: like.device_mesh, False)
            for parcel, output in zip(self._receive(run, 1, microbatch), outputs)
        ]
        self._compare_with_example("output_grads", gradients)
        used = [i for i, gradient in enumerate(gradients) if gradient is not None]
        return [outputs[i] for i in used], [gradients[i] for i in used]

    def _backward(self, run: Run, microbatch: int, inputs: list, output: object) -> None:
        """For the last stage, `output` is the loss."""
        roots, gradients = ([output], [None]) if self.is_last else self._receive_gradients(run, microbatch, _as_list(output))
        is_sharded = isinstance(self.submod, FSDPModule)
        try:
            if is_sharded:
                self.submod.set_requires_gradient_sync(run.is_last(microbatch))
            if roots:
                weft.autograd.backward(roots, gradients)
        finally:
            if is_sharded:
                self.submod.set_requires_gradient_sync(True)
        if not self.is_first:
            gradients = [x.grad if weft.is_tensor(x) else None for x in inputs]
            self._compare_with_example("input_grads", gradients)
            self._send(run, -1, microbatch, gradients)


__getattr__ = missing_names("weft.distributed.pipelining.stage")
