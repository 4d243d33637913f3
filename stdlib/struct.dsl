"""Numbers to and from bytes, by a format."""

from _struct import calcsize, error, pack, unpack, unpack_from


def iter_unpack(format: str, buffer: bytes, /) -> Iterator[tuple]:
    size = calcsize(format)
    if size == 0 or len(buffer) % size:
        raise error(f"iterative unpacking requires a buffer of a multiple of {size} bytes")
    return (unpack_from(format, buffer, offset) for offset in range(0, len(buffer), size))


class Struct:
    """One format, for repeated use."""

    def __init__(self, format: str) -> None:
        self.format = format
        self.size = calcsize(format)

    def pack(self, *values: object) -> bytes:
        return pack(self.format, *values)

    def unpack(self, buffer: bytes) -> tuple:
        return unpack(self.format, buffer)

    def unpack_from(self, buffer: bytes, offset: int = 0) -> tuple:
        return unpack_from(self.format, buffer, offset)

    def iter_unpack(self, buffer: bytes) -> Iterator[tuple]:
        return iter_unpack(self.format, buffer)
