"""Calls a generated program, and prints all that can be seen of each call as a line of JSON. PyTorch can run it too.

The script's arguments are `compiled` or `interpreted`, and then, on several ranks, the one that prints.
"""

import itertools
import json
import os
import sys

import weft

from observing import describe, describe_error

is_compiled = sys.argv[1:2] != ["interpreted"]
speaks = os.environ.get("RANK", "0") == (sys.argv[2:3] or ["0"])[0]
# An effect of every kind of statement, which also tells how far a call came.
trail = []
# PyTorch's own kernel has no second derivative.
weft.backends.cuda.enable_flash_sdp(False)
DEFAULTS = {"k": 2, "alias": "none", "grad_mode": True}


class Box:
    pass


class Layer(weft.nn.Module):
    def __init__(self, dtype, inner, width):
        super().__init__()
        self.weight = weft.nn.Parameter(weft.zeros(inner, width, dtype=dtype))
        self.bias = weft.nn.Parameter(weft.zeros(width, dtype=dtype))

    def forward(self, x):
        return x @ self.weight + self.bias


state = Box()


def say(*words):
    if speaks:
        print(*words, flush=True)


def compile_as_asked(function, options):
    return weft.compile(function, **options) if is_compiled else function


def finish(out):
    state.ended_in_graph = weft.is_compiling()
    return out


def make_state(dtype, inner, width):
    box = state.box = Box()
    box.gain, box.label, box.option, box.count, box.kept, box.history, box.notes = 0.5, "a", None, 0, None, [], {}
    box.buffer, box.ticks, box.waiting = weft.zeros(width, width, dtype=dtype), itertools.count(), None
    state.dtype, state.table, state.items, state.hook = dtype, {"shift": 1.0}, [1, 2], None
    state.layer = Layer(dtype, inner, width)
    optimizer = weft.optim.SGD(state.layer.parameters(), lr=2**-8, momentum=0.5)
    return box, state.table, state.items, state.layer, optimizer


def numbers(shape, dtype):
    """Halves from -2 to 2, or integers from -4 to 4."""
    state.salt = (state.salt * 48271 + 11) % 65521
    at = weft.arange(weft.Size(shape).numel()) + state.salt
    whole = ((at * at * 31 + at * 17) % 1009 % 9 - 4).reshape(shape)
    if dtype.is_floating_point:
        return (whole * 0.5).to(dtype)
    return whole > 0 if dtype == weft.bool else (whole.abs() if dtype == weft.uint8 else whole).to(dtype)


def laid_out(shape, dtype, layout):
    if not shape or layout == "dense":
        return numbers(shape, dtype)
    if layout == "transposed":
        return numbers(shape[::-1], dtype).permute(list(range(len(shape)))[::-1])
    if layout == "expanded":
        return numbers([1, *shape[1:]], dtype).expand(shape)
    if layout == "stepped":
        return numbers([*shape[:-1], 2 * shape[-1]], dtype)[..., ::2]
    return numbers([*shape[:-1], shape[-1] + 3], dtype)[..., 1:-2]


def tracked(tensor, how, leaves):
    tensor = tensor.detach()
    if how == "none" or not tensor.is_floating_point():
        return tensor
    leaves.append(tensor.requires_grad_())
    return tensor if how == "leaf" else tensor.clone()


def make_arguments(settings, spoils, leaves):
    def make(name, letters, dtype, more_rows=0):
        shape = [settings.get(letter, 1) for letter in letters]
        if more_rows:
            shape[0] += more_rows
        tensor = laid_out(shape, dtype, settings.get(name + "_layout", "dense"))
        return tracked(tensor, settings.get(name + "_grad", "none"), leaves)

    dtype, alias = getattr(weft, settings["x_dtype"]), settings["alias"]
    x = make("x", "nm", dtype, more_rows=int(alias == "overlap"))
    if alias == "overlap":
        x, y = x[1:], x[:-1]
    else:
        y = make("y", "nm", dtype) if alias == "none" else {"same": x, "view": x[:], "detached": x.detach()}[alias]
    i = (numbers([settings["n"]], weft.int64) + 4) % settings["m"]
    if spoils:
        i[-1:] = settings["m"]
    if settings.get("marked"):
        weft.mark_dynamic(x, 0)
    z = make("z", settings["z_shape"], getattr(weft, settings["z_dtype"]))
    return [x, y, z, make("u", "mc", state.dtype), i, settings["k"]]


def doubling_hook(module, arguments, result):
    trail.append("hooks")
    return result * 2


def change_state(changes):
    box, table, layer = state.box, state.table, state.layer
    for key, value in changes.items():
        if key in ("gain", "label", "option"):
            setattr(box, key, value)
        elif key == "attribute" and value:
            box.extra = 1
        elif key == "attribute" and hasattr(box, "extra"):
            del box.extra
        elif key == "extra" and value is None:
            table.pop(key, None)
        elif key in ("shift", "extra"):
            table[key] = value
        elif key == "items":
            state.items[:] = value
        elif key == "training":
            layer.train(value)
        elif key == "frozen":
            layer.weight.requires_grad_(not value)
        elif key == "hooked":
            if state.hook is not None:
                state.hook.remove()
            state.hook = layer.register_forward_hook(doubling_hook) if value else None
        elif key == "clear_grads":
            layer.zero_grad()
    # A write may have tied the buffer to a tape that is gone.
    if changes.get("new_buffer") or box.buffer.requires_grad:
        box.buffer = box.buffer.detach().clone().mT
    # Fresh numbers keep every call within the bounds that the generator assumed.
    for tensor in (layer.weight, layer.bias, box.buffer):
        tensor.data.copy_(numbers(list(tensor.shape), state.dtype))


def attempt(action):
    try:
        return action()
    except Exception as error:
        return error


def backward_outside(results):
    from functions import weighted

    losses = [weighted(result).float() for result in results if weft.is_tensor(result) and result.requires_grad]
    if losses:
        sum(losses).backward(retain_graph=state.box.waiting is not None)
    return len(losses)


def statistics(step, compiles):
    if not is_compiled:
        return {}
    stats = weft.stats(step)
    facts = {"traced": stats.compiles > compiles, "graphs": stats.graphs, "breaks": len(stats.breaks)}
    return {**facts, "ops": sorted(set(stats.ops)), "ended_in_graph": state.ended_in_graph}


def call(step, exchange, settings, changes):
    change_state(changes)
    exchange(changes)
    leaves = [state.layer.weight, state.layer.bias]
    arguments = make_arguments(settings, changes.get("spoiled"), leaves)
    trail.clear()
    state.ended_in_graph, compiles = False, weft.stats(step).compiles if is_compiled else 0
    weft.set_grad_enabled(settings["grad_mode"])
    result = attempt(lambda: step(*arguments))
    mode = weft.is_grad_enabled()
    weft.set_grad_enabled(True)
    box = {key: value for key, value in vars(state.box).items() if key != "ticks"}
    seen = {"result": result, "arguments": arguments, "leaves": leaves, "box": box, "trail": trail, "grad_mode": mode}
    record = {"call": describe({**seen, "table": state.table, "items": state.items, "variables": exchange({})})}
    record["statistics"] = statistics(step, compiles)
    record["random"], record["backward"] = weft.randint(2**30, ()).item(), None
    if isinstance(result, list):
        trail.clear()
        outcome = attempt(lambda: backward_outside(result + arguments))
        grads = [tensor.grad for tensor in leaves + [t for t in result if weft.is_tensor(t) and t.retains_grad]]
        record["backward"] = describe_error(outcome) if isinstance(outcome, Exception) else describe([grads, trail])
        if isinstance(outcome, Exception):
            state.layer.zero_grad()
    state.box.kept = None
    state.box.notes.clear()
    del state.box.history[:-1]
    return record


def run(seed, make_step, options, calls):
    say("@begin")
    weft.manual_seed(seed)
    state.salt = seed % 65521
    step, exchange = make_step()
    step, settings = compile_as_asked(step, options), dict(DEFAULTS)
    for changes in calls:
        settings.update(changes)
        say("@call", json.dumps(call(step, exchange, settings, changes)))
    if is_compiled:
        weft.compiler.reset()
    say("@end")
