"""Apple's GPUs, which scripts ask about while choosing a device."""


def is_available() -> bool:
    return False


def is_built() -> bool:
    return False
