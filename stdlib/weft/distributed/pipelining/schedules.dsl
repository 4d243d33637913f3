"""The orders in which a rank runs its stages' passes.

They share one form: some forward passes to warm up, then a forward and a backward pass in turn, then the backward passes
that remain. A longer warm-up holds more activations.
"""

from contextlib import contextmanager

import weft
from weft._lacking import missing_names
from weft.distributed.pipelining._run import Run
from weft.distributed.pipelining.microbatch import merge_chunks, split_args_kwargs_into_chunks, split_batch
from weft.distributed.pipelining.stage import PipelineStage

FORWARD, BACKWARD = "forward", "backward"


def _checked_stages(name: str, stages: list[PipelineStage]) -> list[PipelineStage]:
    """A stage on the wrong rank, or on none, would leave its neighbours waiting."""
    if not isinstance(stages, (list, tuple)) or not stages or not all([isinstance(s, PipelineStage) for s in stages]):
        raise TypeError(f"{name} takes a list of PipelineStages")
    first, stages = stages[0], sorted(stages, key=lambda stage: stage.stage_index)
    if any([stage.num_stages != first.num_stages or stage.group is not first.group for stage in stages]):
        raise ValueError(f"the stages of {name} must have the same num_stages and group")
    count, rank, ranks = first.num_stages, first.group_rank, first.group_size
    if count != len(stages) * ranks:
        raise ValueError(f"{name} has {len(stages)} of {count} stages, so it does not fit a group of {ranks} ranks")
    held, wanted = [stage.stage_index for stage in stages], list(range(rank, count, ranks))
    if held != wanted:
        raise ValueError(f"rank {rank} of this pipeline must hold the stages {wanted}, not {held}")
    return stages


@contextmanager
def _dividing_new_gradients(parameters: list[Tensor], divisor: int) -> Iterator[None]:
    """Gradients from earlier runs keep their values. They stay in place, where hooks and data parallelism expect them."""

    def scale(change: Callable[[Tensor], Tensor]) -> None:
        with weft.no_grad():
            for parameter in parameters:
                if parameter.grad is not None and divisor != 1:
                    change(parameter.grad)

    scale(lambda gradient: gradient.mul_(divisor))
    try:
        yield
    finally:
        scale(lambda gradient: gradient.div_(divisor))


class _Schedule:
    def __init__(
        self,
        stages: list[PipelineStage],
        n_microbatches: int,
        loss_fn: Callable[..., Tensor] | None,
        args_chunk_spec: tuple | None,
        kwargs_chunk_spec: dict | None,
        output_merge_spec: object,
        scale_grads: bool,
    ) -> None:
        self._stages = _checked_stages(type(self).__name__, stages)
        if not isinstance(n_microbatches, int):
            raise TypeError(f"n_microbatches must be an int, not {type(n_microbatches).__name__}")
        if n_microbatches < 1:
            raise ValueError(f"n_microbatches must be at least 1, not {n_microbatches}")
        self._n_microbatches, self._loss_fn, self.scale_grads = n_microbatches, loss_fn, scale_grads
        self._chunk_specs, self._output_merge_spec = (args_chunk_spec, kwargs_chunk_spec), output_merge_spec
        self._round, self._warmup = self._plan(self._stages[0].group_rank, self._stages[0].group_size)

    def _plan(self, rank: int, ranks: int) -> tuple[int, int]:
        """How many micro-batches a stage takes before this rank turns to its next, and the length of the warm-up."""
        raise NotImplementedError(f"{type(self).__name__} has no plan")

    def _passes(self, training: bool) -> list[tuple[str, PipelineStage, int]]:
        rounds = [range(start, start + self._round) for start in range(0, self._n_microbatches, self._round)]
        forward = [(FORWARD, stage, i) for members in rounds for stage in self._stages for i in members]
        if not training:
            return forward
        backward = [(BACKWARD, stage, i) for members in rounds for stage in reversed(self._stages) for i in members]
        steady = forward[self._warmup :]
        return forward[: self._warmup] + [one for pair in zip(steady, backward) for one in pair] + backward[len(steady) :]

    def step(
        self,
        *args: object,
        target: object = None,
        losses: list | None = None,
        return_outputs: bool = True,
        loss_kwargs: dict | None = None,
        **kwargs: object,
    ) -> object:
        """Runs a whole batch forward and, given a `loss_fn`, backward. Every rank of the pipeline must call it.

        `args` go to the first stage, and `kwargs` to each stage of this rank. The last stage needs `target`, fills `losses`
        with one loss for each micro-batch, and returns the joined outputs. Other ranks return None.
        """
        training = self._loss_fn is not None
        if training and not weft.is_grad_enabled():
            raise RuntimeError("step() runs a backward pass, so it needs gradients enabled: under no_grad, call eval()")
        scaled = [p for stage in self._stages for p in stage.submod.parameters()] if training and self.scale_grads else []
        with _dividing_new_gradients(list(set(scaled)), self._n_microbatches):
            return self._run(training, args, kwargs, target, losses, return_outputs, loss_kwargs or {})

    def eval(
        self,
        *args: object,
        target: object = None,
        losses: list | None = None,
        return_outputs: bool = True,
        loss_kwargs: dict | None = None,
        **kwargs: object,
    ) -> object:
        """As `step`, without the backward passes. It computes losses only if asked for them."""
        return self._run(False, args, kwargs, target, losses, return_outputs, loss_kwargs or {})

    def _wants_losses(self, training: bool, target: object, losses: list | None) -> bool:
        if losses is not None and not isinstance(losses, list):
            raise TypeError(f"losses must be a list, not {type(losses).__name__}")
        if not self._stages[-1].is_last or not (training or losses is not None):
            return False
        if self._loss_fn is None:
            raise RuntimeError("this schedule has no loss_fn, so it cannot fill losses")
        if target is None:
            raise TypeError("the last stage needs a target for its loss_fn: pass target=")
        return True

    def _run(
        self, training: bool, args: tuple, kwargs: dict, target: object, losses: list | None, keep: bool, loss_kwargs: dict
    ) -> object:
        count, wants_losses = self._n_microbatches, self._wants_losses(training, target, losses)
        args, kwargs = split_args_kwargs_into_chunks(args, kwargs, count, *self._chunk_specs)
        targets = split_batch(target, None, count, "target") if wants_losses else None
        run, unfinished, outputs, found = Run(type(self).__name__, self._stages[0], count, training), {}, [], []

        def forward(stage: PipelineStage, i: int) -> None:
            inputs, output = stage._forward(run, i, args[i], kwargs[i])
            if stage.is_last and keep:
                outputs.append(output)
            if stage.is_last and wants_losses:
                output = self._loss_fn(output, targets[i], **loss_kwargs)
                found.append(output)
            if training:
                unfinished[stage, i] = (inputs, output)

        def backward(stage: PipelineStage, i: int) -> None:
            stage._backward(run, i, *unfinished.pop((stage, i)))

        for kind, stage, i in self._passes(training):
            (forward if kind == FORWARD else backward)(stage, i)
        if wants_losses and losses is not None:
            losses[:] = found
        return merge_chunks(outputs, self._output_merge_spec) if outputs else None


class PipelineScheduleSingle(_Schedule):
    """A schedule with one stage on each rank.

    `loss_fn(output, target)` is needed on every rank, since it tells whether there is a backward pass. `scale_grads` divides
    the stage's new gradients by `n_microbatches`, which suits a loss that is a mean.
    """

    def __init__(
        self,
        stage: PipelineStage,
        n_microbatches: int,
        loss_fn: Callable[..., Tensor] | None = None,
        args_chunk_spec: tuple | None = None,
        kwargs_chunk_spec: dict | None = None,
        output_merge_spec: object = None,
        scale_grads: bool = True,
    ) -> None:
        if not isinstance(stage, PipelineStage):
            raise TypeError(f"{type(self).__name__} takes one PipelineStage")
        super().__init__([stage], n_microbatches, loss_fn, args_chunk_spec, kwargs_chunk_spec, output_merge_spec, scale_grads)


class ScheduleGPipe(PipelineScheduleSingle):
    """All forward passes, then all backward passes."""

    def _plan(self, rank: int, ranks: int) -> tuple[int, int]:
        return self._n_microbatches, self._n_microbatches


class Schedule1F1B(PipelineScheduleSingle):
    """Starts each backward pass as early as it can, so a stage holds at most as many micro-batches as there are stages."""

    def _plan(self, rank: int, ranks: int) -> tuple[int, int]:
        if self._n_microbatches < ranks:
            raise ValueError(f"Schedule1F1B needs a micro-batch for each of its {ranks} stages, and has {self._n_microbatches}")
        return self._n_microbatches, ranks - 1 - rank


class ScheduleInterleaved1F1B(_Schedule):
    """1F1B with several stages on each rank, which shortens the idle time at both ends of a step.

    Stage `i` is on rank `i % ranks`. The arguments are those of `Schedule1F1B`. The last two only tune PyTorch.
    """

    def __init__(
        self,
        stages: list[PipelineStage],
        n_microbatches: int,
        loss_fn: Callable[..., Tensor] | None = None,
        args_chunk_spec: tuple | None = None,
        kwargs_chunk_spec: dict | None = None,
        output_merge_spec: object = None,
        scale_grads: bool = True,
        backward_requires_autograd: bool = True,
        defer_pp_recv: bool = False,
    ) -> None:
        super().__init__(stages, n_microbatches, loss_fn, args_chunk_spec, kwargs_chunk_spec, output_merge_spec, scale_grads)

    def _plan(self, rank: int, ranks: int) -> tuple[int, int]:
        count = self._n_microbatches
        rounds = max(1, count // ranks)
        if count % rounds != 0:
            raise ValueError(f"{ranks} ranks take {count} micro-batches in {rounds} rounds, so {rounds} must divide {count}")
        return count // rounds, (len(self._stages) - 1) * (count // rounds) + 2 * (ranks - 1 - rank)


__getattr__ = missing_names("weft.distributed.pipelining.schedules")
