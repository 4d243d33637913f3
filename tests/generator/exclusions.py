"""Everything that the generator does not write, compare or count, with its reason."""

UNCOUNTED_PRIMITIVES = {
    "transfer": "it needs a second device",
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
}
IGNORED_AGAINST_ONE_PROCESS = IGNORED_ALWAYS | {
    "message": "it may name other nodes and lines",
    "history": "one process does other ops in place of collectives",
    "layout": "the same",
}
