"""Options of fully_shard."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MixedPrecisionPolicy:
    """Parameters are gathered in `param_dtype`, and gradients summed in `reduce_dtype`. The shards keep their own dtype."""

    param_dtype: dtype | None = None
    reduce_dtype: dtype | None = None
    output_dtype: dtype | None = None
    cast_forward_inputs: bool = True


@dataclass
class OffloadPolicy:
    """No offloading."""


@dataclass
class CPUOffloadPolicy(OffloadPolicy):
    """Keeps shards on the CPU. Weft takes it only for a mesh that is there already."""

    pin_memory: bool = True
