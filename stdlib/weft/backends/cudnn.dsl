"""Flags for cuDNN, which Weft does not use."""

enabled = True
allow_tf32 = True
benchmark = False
deterministic = False


def is_available() -> bool:
    return False
