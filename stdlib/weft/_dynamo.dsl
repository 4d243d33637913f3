"""PyTorch's other spellings of the compiler's names."""

from weft._lacking import missing_names
from weft.compiler import allow_in_graph, disable, graph_break, is_compiling, mark_dynamic

maybe_mark_dynamic = mark_dynamic
__getattr__ = missing_names("weft._dynamo")
