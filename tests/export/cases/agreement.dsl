"""Lets one script be built, and then be run to compare its own functions with the library's entries."""

import sys

import weft


def same(expected, actual, label):
    if isinstance(expected, tuple):
        assert isinstance(actual, tuple) and len(actual) == len(expected), label
        for a, b in zip(expected, actual):
            same(a, b, label)
        return
    assert (actual.shape, actual.dtype, actual.device) == (expected.shape, expected.dtype, expected.device), label
    assert weft.allclose(actual.double(), expected.detach().double(), rtol=2e-4, atol=2e-5), f"{label}: {actual} != {expected}"


def check(entries, calls):
    """`entries` maps names to (function, examples), and each call is a name and arguments.

    Half-way, the state moves through a file to a new model.
    """
    for name, (function, examples) in entries.items():
        weft.export(function, examples, name=name)
    if len(sys.argv) == 1:
        return
    rank = weft.distributed.get_rank()
    path = sys.argv[1].replace("RANK", str(rank))
    library = weft.load_library(path)
    for number, (name, *arguments) in enumerate(calls):
        if number == len(calls) // 2:
            library.save(f"{path}.safetensors")
            library = weft.load_library(path)
            library.load(f"{path}.safetensors")
        own = [argument.detach().clone().requires_grad_(argument.requires_grad) for argument in arguments]
        same(entries[name][0](*own), getattr(library, name)(*arguments), f"call {number}, of {name}")
        same(tuple(own), tuple(arguments), f"the arguments after call {number}, of {name}")
    if rank == 0:
        print("agreed on", len(calls), "calls")


def data(*sizes):
    return weft.randn(sizes, generator=_generator)


def dynamic(tensor, *dims):
    weft.mark_dynamic(tensor, dims)
    return tensor


_generator = weft.Generator().manual_seed(100 + weft.distributed.get_rank())
