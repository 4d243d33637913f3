"""Averaging the gradients of one backward pass while it runs."""

import weft
from weft import collectives
from weft.distributed._buckets import flags_for, into_buckets, present_anywhere


class Reduction:
    """Buckets start in one order on every rank: each once it and all before it are complete, and the rest at the end."""

    def __init__(self, parameters: list[Tensor], group: ProcessGroup, bucket_bytes: float) -> None:
        # Gradients tend to arrive last parameter first.
        self.buckets = into_buckets({p: p for p in reversed(parameters) if p.requires_grad}, bucket_bytes)
        self.waiting = [set(bucket) for bucket in self.buckets]
        self.numbers = {parameter: number for number, bucket in enumerate(self.buckets) for parameter in bucket}
        self.group, self.started = group, []

    def note_ready(self, parameter: Tensor) -> None:
        number = self.numbers[parameter]
        if number < len(self.started):
            raise RuntimeError(
                "DistributedDataParallel got a second gradient for a parameter whose first is already being averaged: "
                "run nested backward passes under no_sync"
            )
        self.waiting[number].discard(parameter)
        while len(self.started) < len(self.buckets) and not self.waiting[len(self.started)]:
            self._start_next()

    @weft.no_grad()
    def _start_next(self) -> None:
        bucket = self.buckets[len(self.started)]
        present = [parameter.grad is not None for parameter in bucket]
        pieces = [p.new_zeros(p.numel()) if p.grad is None else p.grad.reshape(-1) for p in bucket]
        joined = weft.cat([*pieces, flags_for(present, pieces[0])])
        self.started.append((present, collectives.all_reduce(joined, "avg", self.group)))

    @weft.no_grad()
    def finish(self) -> None:
        while len(self.started) < len(self.buckets):
            self._start_next()
        for bucket, (present, average) in zip(self.buckets, self.started):
            *pieces, flags = average.split([parameter.numel() for parameter in bucket] + [len(bucket)])
            for parameter, piece, exists in zip(bucket, pieces, present_anywhere(present, flags)):
                if parameter.grad is not None:
                    parameter.grad.copy_(piece.view(parameter.shape))
                elif exists:
                    parameter.grad = piece.view(parameter.shape).clone()
