"""The global random state."""

import os
import struct

from weft._lacking import missing_names
from weft._native import default_generator, get_rng_state, initial_seed, manual_seed, set_rng_state


def seed() -> int:
    """Seeds from the system's entropy, and returns the seed."""
    number = struct.unpack("<q", os.urandom(8))[0] & (2**63 - 1)
    manual_seed(number)
    return number


class fork_rng:
    """A context at whose end the random state is what it was before. One state serves all devices."""

    def __init__(self, devices: Sequence | None = None, enabled: bool = True, device_type: str = "cuda") -> None:
        self.enabled = enabled

    def __enter__(self) -> None:
        self.state = get_rng_state()

    def __exit__(self, *error: object) -> None:
        if self.enabled:
            set_rng_state(self.state)


__getattr__ = missing_names("weft.random")
