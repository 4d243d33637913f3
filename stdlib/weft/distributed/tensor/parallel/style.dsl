"""Styles, which shard a module's parameters and move its inputs and outputs."""

import weft
from weft import nn
from weft.distributed.tensor._dtensor import DTensor
from weft.distributed.tensor._factories import distribute_module, distribute_tensor
from weft.distributed.tensor.placement_types import Placement, Replicate, Shard


def _as_dtensor(x: Tensor, mesh: DeviceMesh, layout: Placement, width: int | None = None) -> DTensor:
    """Knowing the whole `width` of the last dimension lets its shards be uneven."""
    if isinstance(x, DTensor):
        return x
    shape = (*x.shape[:-1], width) if width is not None and layout.dim in (-1, x.ndim - 1) else None
    return DTensor.from_local(x, mesh, [layout], shape=shape)


def _laid_out(x: DTensor, layout: Placement | None, local: bool) -> Tensor:
    if layout is not None and x.placements != (layout,):
        x = x.redistribute(placements=[layout])
    return x.to_local() if local else x


class _SharedInputs:
    """Lets layers that take one tensor in turn, as q, k and v do, move it once and sum its gradient over the ranks once.

    It remembers a tensor only during a call of the module that holds them, so nothing outlives a step.
    """

    def __init__(self) -> None:
        self.is_open, self.latest = False, None

    def watch(self, module: nn.Module) -> None:
        module.register_forward_pre_hook(lambda called, inputs: self.reset(True))
        module.register_forward_hook(lambda called, inputs, output: self.reset(False), always_call=True)

    def reset(self, is_open: bool) -> None:
        self.is_open, self.latest = is_open, None

    def share(self, given: Tensor, x: DTensor) -> DTensor:
        """`x` is what `given` stands for."""
        if not self.is_open:
            return x
        state = (x.placements, x.requires_grad, weft.is_grad_enabled(), x._version)
        if self.latest is None or self.latest[0] is not given or self.latest[1] != state:
            shared = DTensor._wrap(x._local, x.device_mesh, x.placements, x)
            shared._moves, shared._write_back = {}, x._write_back
            self.latest = (given, state, shared)
        return self.latest[2]


class ParallelStyle:
    """Subclasses define `_apply`."""

    src_data_rank = 0

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        raise NotImplementedError(f"{type(self).__name__} must define _apply")

    def __repr__(self) -> str:
        settings = [f"{name}={value}" for name, value in vars(self).items() if name != "src_data_rank"]
        return f"{type(self).__name__}({', '.join(settings)})"


class _ShardedLayer(ParallelStyle):
    """A Linear or an Embedding whose weight is sharded. The ops' own rules then bring the input to the weight."""

    def __init__(self, input_layouts: Placement, output_layouts: Placement, use_local_output: bool) -> None:
        self.input_layouts, self.output_layouts, self.use_local_output = (input_layouts,), (output_layouts,), use_local_output

    def _placements(self, module: nn.Module) -> dict[str, Placement]:
        raise NotImplementedError

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh, shared: _SharedInputs | None = None) -> nn.Module:
        if not isinstance(module, (nn.Linear, nn.Embedding)):
            raise NotImplementedError(f"{type(self).__name__} takes a Linear or an Embedding, not a {type(module).__name__}")
        for name, placement in self._placements(module).items():
            parameter = getattr(module, name)
            if parameter is not None:
                shards = distribute_tensor(parameter, device_mesh, [placement], src_data_rank=self.src_data_rank)
                module.register_parameter(name, nn.Parameter(shards, parameter.requires_grad))
        width = module.weight.shape[1] if isinstance(module, nn.Linear) else None

        def prepare_input(called: nn.Module, inputs: tuple, mesh: DeviceMesh) -> tuple:
            x = _as_dtensor(inputs[0], mesh, self.input_layouts[0], width)
            return (x if shared is None else shared.share(inputs[0], x), *inputs[1:])

        def prepare_output(called: nn.Module, output: DTensor, mesh: DeviceMesh) -> Tensor:
            return _laid_out(output, self.output_layouts[0], self.use_local_output)

        return distribute_module(module, device_mesh, None, prepare_input, prepare_output)


class ColwiseParallel(_ShardedLayer):
    """Shards the output features. By default the input is replicated, and the output is sharded along its last dimension."""

    def __init__(
        self, *, input_layouts: Placement | None = None, output_layouts: Placement | None = None, use_local_output: bool = True
    ) -> None:
        super().__init__(input_layouts or Replicate(), output_layouts or Shard(-1), use_local_output)

    def _placements(self, module: nn.Module) -> dict[str, Placement]:
        return {"weight": Shard(0), "bias": Shard(0)} if isinstance(module, nn.Linear) else {"weight": Shard(1)}


class RowwiseParallel(_ShardedLayer):
    """Shards the input features, or the vocabulary. By default the input is sharded along its last dimension."""

    def __init__(
        self, *, input_layouts: Placement | None = None, output_layouts: Placement | None = None, use_local_output: bool = True
    ) -> None:
        super().__init__(input_layouts or Shard(-1), output_layouts or Replicate(), use_local_output)

    def _placements(self, module: nn.Module) -> dict[str, Placement]:
        return {"weight": Shard(1), "bias": Replicate()} if isinstance(module, nn.Linear) else {"weight": Shard(0)}


class SequenceParallel(ParallelStyle):
    """Runs a module such as a norm, with replicated parameters, on shards of the sequence."""

    def __init__(self, *, sequence_dim: int = 1, use_local_output: bool = False) -> None:
        self.sequence_sharding, self.use_local_output = (Shard(sequence_dim),), use_local_output

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        layout = self.sequence_sharding[0]

        def prepare_input(called: nn.Module, inputs: tuple, mesh: DeviceMesh) -> tuple:
            return (_laid_out(_as_dtensor(inputs[0], mesh, layout), layout, False), *inputs[1:])

        def prepare_output(called: nn.Module, output: DTensor, mesh: DeviceMesh) -> Tensor:
            return _laid_out(output, None, self.use_local_output)

        return distribute_module(module, device_mesh, None, prepare_input, prepare_output)


def _paired(present: object, desired: object, what: str) -> list[tuple] | None:
    if present is None:
        return None
    present, desired = [(each,) if isinstance(each, Placement) else each for each in (present, desired)]
    if desired is None or len(present) != len(desired):
        raise AssertionError(f"desired_{what}_layouts must have an entry for each of {what}_layouts")
    return list(zip(present, desired))


def _prepared(x: object, mesh: DeviceMesh, present: Placement | None, desired: Placement | None, local: bool) -> object:
    if present is None:
        return x
    if not weft.is_tensor(x):
        raise TypeError(f"a layout was given for a {type(x).__name__}, which is no tensor")
    return _laid_out(_as_dtensor(x, mesh, present), desired, local)


def _all_prepared(values: tuple, mesh: DeviceMesh, layouts: list[tuple], local: bool, what: str) -> tuple:
    if len(values) != len(layouts):
        raise ValueError(f"the module has {len(values)} {what}s, and {what}_layouts has {len(layouts)} entries")
    return tuple([_prepared(x, mesh, *pair, local) for x, pair in zip(values, layouts)])


class PrepareModuleInput(ParallelStyle):
    """Takes a module's inputs to lie as `input_layouts` say, and moves them. None leaves an input alone."""

    def __init__(
        self,
        *,
        input_layouts: Placement | tuple[Placement | None, ...] | None = None,
        desired_input_layouts: Placement | tuple[Placement | None, ...] | None = None,
        input_kwarg_layouts: dict[str, Placement] | None = None,
        desired_input_kwarg_layouts: dict[str, Placement] | None = None,
        use_local_output: bool = False,
    ) -> None:
        self.layouts, self.use_local_output = _paired(input_layouts, desired_input_layouts, "input"), use_local_output
        desired = desired_input_kwarg_layouts or {}
        self.named_layouts = {name: (layout, desired.get(name)) for name, layout in (input_kwarg_layouts or {}).items()}

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        def prepare(called: nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
            local = self.use_local_output
            if self.layouts is not None:
                args = _all_prepared(args, device_mesh, self.layouts, local, "input")
            layouts = self.named_layouts
            return args, {name: _prepared(x, device_mesh, *layouts.get(name, (None, None)), local) for name, x in kwargs.items()}

        module.register_forward_pre_hook(prepare, with_kwargs=True)
        return module


class PrepareModuleOutput(ParallelStyle):
    """The same for a module's outputs."""

    def __init__(
        self,
        *,
        output_layouts: Placement | tuple[Placement | None, ...],
        desired_output_layouts: Placement | tuple[Placement | None, ...],
        use_local_output: bool = True,
    ) -> None:
        self.layouts, self.use_local_output = _paired(output_layouts, desired_output_layouts, "output"), use_local_output

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        def prepare(called: nn.Module, inputs: tuple, output: object) -> object:
            outputs = output if isinstance(output, tuple) else (output,)
            outputs = _all_prepared(outputs, device_mesh, self.layouts, self.use_local_output, "output")
            return outputs[0] if len(outputs) == 1 else outputs

        module.register_forward_hook(prepare)
        return module


class PrepareModuleInputOutput(ParallelStyle):
    """Both at once. It also takes PrepareModuleInput's layouts."""

    def __init__(
        self,
        *,
        output_layouts: Placement | tuple[Placement | None, ...],
        desired_output_layouts: Placement | tuple[Placement | None, ...],
        use_local_input: bool = False,
        use_local_output: bool = True,
        **input_layouts: object,
    ) -> None:
        self.inputs = PrepareModuleInput(use_local_output=use_local_input, **input_layouts)
        self.outputs = PrepareModuleOutput(
            output_layouts=output_layouts, desired_output_layouts=desired_output_layouts, use_local_output=use_local_output
        )

    def _apply(self, module: nn.Module, device_mesh: DeviceMesh) -> nn.Module:
        return self.outputs._apply(self.inputs._apply(module, device_mesh), device_mesh)
