"""PyTorch's older spellings of the names in `weft.compiler`."""

from weft.compiler import allow_in_graph, disable, graph_break, is_compiling, mark_dynamic, reset

maybe_mark_dynamic = mark_dynamic
