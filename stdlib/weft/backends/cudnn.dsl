"""Flags for cuDNN, which Weft does not use."""


class PrecisionFlag:
    fp32_precision = "none"


conv, rnn = PrecisionFlag(), PrecisionFlag()
enabled = True
allow_tf32 = True
benchmark = False
deterministic = False


def is_available() -> bool:
    return False
