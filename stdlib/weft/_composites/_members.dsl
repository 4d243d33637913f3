"""What tensors and the values that describe them answer to `copy`, and about their memory."""

from weft._native import Generator, Size, Tensor, device, dtype, layout, memory_format


def _itself(self: object, memo: dict | None = None) -> object:
    return self


def _copy_generator(self: Generator, memo: dict | None = None) -> Generator:
    return Generator(self.device).set_state(self.get_state())


class UntypedStorage:
    """Only enough of a storage to tell whether two tensors share one."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor.detach()

    def data_ptr(self) -> int:
        return self._tensor.as_strided((0,), (1,), 0).data_ptr()


for _immutable in (Size, device, dtype, layout, memory_format):
    _immutable.__copy__ = _immutable.__deepcopy__ = _itself
Generator.__copy__ = Generator.__deepcopy__ = _copy_generator
Tensor.untyped_storage = lambda self: UntypedStorage(self)
