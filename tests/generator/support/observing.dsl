"""Turns values into plain data that tells how they print, alias and differentiate."""

import weft


def describe_error(error):
    return {"error": type(error).__name__, "message": str(error)}


def node_of(tensor):
    try:
        return tensor.grad_fn and tensor.grad_fn.name()
    except RuntimeError as error:
        return describe_error(error)


class Describer:
    """Numbers tensors and their memories in the order that it meets them."""

    def __init__(self):
        self.tensors, self.memories = [], []

    def describe(self, value):
        if weft.is_tensor(value):
            return self.describe_tensor(value)
        if isinstance(value, Exception):
            return describe_error(value)
        if isinstance(value, dict):
            return {key: self.describe(item) for key, item in value.items()}
        if isinstance(value, (list, tuple)):
            return [self.describe(item) for item in value]
        return value

    def describe_tensor(self, tensor):
        same = next((at for at, other in enumerate(self.tensors) if other is tensor), len(self.tensors))
        self.tensors.append(tensor)
        facts = {"dtype": str(tensor.dtype), "shape": list(tensor.shape), "values": tensor.detach().reshape(-1).tolist()}
        facts.update(requires_grad=tensor.requires_grad, is_leaf=tensor.is_leaf)
        facts["layout"] = facts["history"] = None
        if tensor.numel():
            facts["layout"] = self.describe_layout(tensor)
            facts["history"] = {"same_as": same, "version": tensor._version, "grad_fn": node_of(tensor)}
        if tensor.is_leaf and tensor.grad is not None:
            facts["grad"] = self.describe_tensor(tensor.grad)
        return facts

    def describe_layout(self, tensor):
        start = tensor.data_ptr() - tensor.storage_offset() * tensor.element_size()
        if start not in self.memories:
            self.memories.append(start)
        strides = [stride for stride, size in zip(tensor.stride(), tensor.shape) if size > 1]
        return {"memory": self.memories.index(start), "offset": tensor.storage_offset(), "strides": strides}


def describe(value):
    return Describer().describe(value)
