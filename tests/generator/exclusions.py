"""Everything that the generator does not write, compare or count, with its reason."""

UNCOUNTED_PRIMITIVES = {
    "transfer": "it needs a second device",
}
# These count where a statement that makes them ran in a call that ended in a graph.
REWRITTEN_PRIMITIVES = {
    "argmax": "a pass turns it into two plain reductions, so no plan lists it",
    "argmin": "the same",
    "empty": "it is no step of a plan",
}

# The parts of a call's record that a comparison skips.
IGNORED_ALWAYS = {
    "statistics": "only a compiled function has them",
}
IGNORED_AGAINST_PYTORCH = IGNORED_ALWAYS | {
    "message": "only an error's class is promised",
    "IndexError": "a bad index may be an IndexError or a RuntimeError",
    "random": "the generators differ",
    "history": "composite ops are made of other nodes and writes",
    "layout": "some strides differ, and with them whether `reshape` and `contiguous` copy",
    "recomputations": "whether a backward pass runs a checkpointed function again depends on which tensors its ops save",
}
IGNORED_AGAINST_ONE_PROCESS = IGNORED_ALWAYS | {
    "message": "it may name other nodes and lines",
    "history": "one process does other ops in place of collectives",
    "layout": "the same",
}

# Nothing reads these three. They are the reasons for the tests of `is_portable` and `ranks` in writing/.
LEFT_OUT_ALWAYS = {
    "the strides of empty tensors and of dimensions of size 1": "they address nothing, and may differ: see docs/compiling.md",
    "an empty tensor's version and grad_fn": "`reshape` may copy one in a graph, and give a view in the interpreter",
    "comparing, rounding or sorting a value that is not exact": "it would turn rounding into a large difference",
    "smooth functions in 16-bit programs": "the same",
    "scatters of unequal values to one position": "PyTorch leaves the order open",
    "writes in loops and in checkpointed functions": "the bounds on values hold for one run of a statement",
    "an error's line": "a script cannot read it. The trail tells how far the call came",
    "int8 with uint8": "the result would be int16, which Weft lacks",
    "devices other than the CPU, and uint16": "tests/cuda and the conformance cases cover them",
}
LEFT_OUT_AGAINST_PYTORCH = {
    "random numbers": "the generators differ",
    "views under no_grad": "PyTorch says that they need a gradient, and gives them none",
    "writes that overlap their source, and expanded arguments": "PyTorch refuses some, and leaves the rest undefined",
    "writes to memory that `split`, `unbind` or a Function has views of": "PyTorch refuses those views afterwards",
    "hooks on memory that is written to": "PyTorch loses hooks on its views, and can crash in `retain_grad`",
    "writes through `.data`, saved-tensor hooks, and tapes kept for the next call": "they show which tensors an op saves",
    "the gradients of `//`, of `topk`, and of `+=` at colliding positions": "PyTorch lacks the first, and the rest is open",
    "bad indices into a tensor that may be empty": "PyTorch does not check them",
    "using an inference tensor outside its mode, and branches on `is_contiguous`": "they show saved tensors and strides",
    "writes at bad indices": "PyTorch writes the elements before the bad one, and Weft none",
    "changing the shape of an alias in place": "PyTorch counts that as a write to the memory",
    "changing or freeing what a backward pass may need": "whether that raises depends on which tensors an op saves",
    "gradients in 16 bits": "their terms are added in another order, and each sum is rounded",
    "whether a gradient that is piecewise constant needs a gradient itself": "PyTorch says so for `relu`, and gives zeros",
    "int overflow": "Python's ints have no limit",
}
LEFT_OUT_ON_RANKS = {
    "statements and calls that are meant to raise": "after a collective an error leaves the compiled call, as SPEC 5 allows",
    "expanded arguments, `is_contiguous`, writes through `.data`, kept tapes": "one process has other layouts and tapes",
    "the gradients of `amax` and `amin` in 16-bit programs": "a tie's share is inexact, and one process sums it in another order",
    "`grouped_mm` on a DTensor": "its offsets are a plain tensor",
    "`send`, `recv` and `barrier`": "they have no gradients, and the conformance cases cover them",
}
