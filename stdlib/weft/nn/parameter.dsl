"""The kinds of tensor that a module registers when they are assigned to an attribute."""

from weft._native import Parameter, empty


def Buffer(data: Tensor | None = None, *, persistent: bool = True) -> Tensor:
    """Marks `data`, so that assigning it does what `register_buffer` does."""
    data = empty(0) if data is None else data
    marked = data.detach().requires_grad_(data.requires_grad)
    marked._is_buffer, marked.persistent = True, persistent
    return marked
