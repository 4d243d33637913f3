"""Flags for oneDNN, which Weft does not use."""

from weft.backends.cudnn import PrecisionFlag

enabled = True
deterministic = False
matmul, conv, rnn = PrecisionFlag(), PrecisionFlag(), PrecisionFlag()


def is_available() -> bool:
    return False
