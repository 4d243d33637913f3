"""Calling a module that has hooks."""

import weft
from weft.autograd import Function


def call(module: Module, args: tuple, kwargs: dict) -> object:
    # Copies, because a hook may remove itself or add another.
    pre_hooks, waiting = list(module._forward_pre_hooks.values()), list(module._forward_hooks.values())
    watch = _GradientWatch(module) if module._backward_hooks or module._backward_pre_hooks else None
    output = None
    try:
        for hook, with_kwargs in pre_hooks:
            args, kwargs = _run_pre_hook(hook, with_kwargs, module, args, kwargs)
        if watch is not None:
            args = watch.inputs(args)
        output = module.forward(*args, **kwargs)
        while waiting:
            hook, with_kwargs, _ = waiting.pop(0)
            result = hook(module, args, kwargs, output) if with_kwargs else hook(module, args, output)
            if result is not None:
                output = result
    finally:
        # Hooks are left waiting only by an exception.
        for hook, with_kwargs, always_call in waiting:
            if always_call:
                hook(module, args, kwargs, output) if with_kwargs else hook(module, args, output)
    return output if watch is None else watch.outputs(output)


def _run_pre_hook(hook: Callable, with_kwargs: bool, module: Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    result = hook(module, args, kwargs) if with_kwargs else hook(module, args)
    if result is None:
        return args, kwargs
    if not with_kwargs:
        return (result if isinstance(result, tuple) else (result,)), kwargs
    if not isinstance(result, tuple) or len(result) != 2:
        raise RuntimeError("a forward pre-hook with with_kwargs=True must return None or (args, kwargs)")
    return result


class _Tap(Function):
    """The identity on several tensors, whose gradients pass together through `on_gradients`."""

    @staticmethod
    def forward(ctx: object, on_gradients: Callable, *tensors: Tensor) -> tuple[Tensor, ...]:
        ctx.on_gradients = on_gradients
        return tuple([tensor.view_as(tensor) for tensor in tensors])

    @staticmethod
    def backward(ctx: object, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return (None, *ctx.on_gradients(gradients))


def _differentiable_places(values: tuple) -> list[int]:
    if not weft.is_grad_enabled():
        return []
    return [i for i, value in enumerate(values) if weft.is_tensor(value) and value.requires_grad]


def _replaced(values: tuple, places: list[int], replacements: tuple) -> tuple:
    result = list(values)
    for place, replacement in zip(places, replacements):
        result[place] = replacement
    return tuple(result)


def _tap(values: tuple, on_gradients: Callable[[tuple], tuple]) -> tuple:
    """`on_gradients` gets and returns one entry for each value: None for those that need no gradient."""
    places, blank = _differentiable_places(values), (None,) * len(values)
    if not places:
        return values

    def on_some_gradients(gradients: tuple) -> list:
        changed = on_gradients(_replaced(blank, places, gradients))
        return [changed[place] for place in places]

    return _replaced(values, places, _Tap.apply(on_some_gradients, *[values[place] for place in places]))


def _hook_result(result: tuple | None, gradients: tuple) -> tuple:
    if result is None:
        return gradients
    if not isinstance(result, (tuple, list)) or len(result) != len(gradients):
        raise RuntimeError(f"a backward hook must return None or a tuple of {len(gradients)} gradients")
    return tuple(result)


class _GradientWatch:
    """Runs the backward hooks for one call of a module."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.pre_hooks, self.hooks = list(module._backward_pre_hooks.values()), list(module._backward_hooks.values())
        self.grad_output = None

    def inputs(self, args: tuple) -> tuple:
        self.input_count, self.inputs_need_gradients = len(args), bool(_differentiable_places(args))
        return _tap(args, self.on_input_gradients)

    def outputs(self, output: object) -> object:
        if isinstance(output, tuple):
            return _tap(output, self.on_output_gradients)
        if not weft.is_tensor(output):
            raise TypeError(
                f"backward hooks need a module that returns a tensor or a tuple, not a {type(output).__name__}"
            )
        return _tap((output,), self.on_output_gradients)[0]

    def on_output_gradients(self, gradients: tuple) -> tuple:
        for hook in self.pre_hooks:
            gradients = _hook_result(hook(self.module, gradients), gradients)
        self.grad_output = gradients
        if not self.inputs_need_gradients:
            self.on_input_gradients((None,) * self.input_count)
        return gradients

    def on_input_gradients(self, gradients: tuple) -> tuple:
        # There is no grad_output where the pass reached the inputs by another way than through the module's result.
        grad_output, self.grad_output = self.grad_output, None
        for hook in self.hooks if grad_output is not None else ():
            gradients = _hook_result(hook(self.module, gradients, grad_output), gradients)
        return gradients
