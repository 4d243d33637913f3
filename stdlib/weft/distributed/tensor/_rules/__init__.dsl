"""How sharding passes through each op, by family. An op with no rule runs on replicated operands."""

from weft.distributed.tensor._rules import gradients, indexing, layers, local, pointwise, products, reductions, shapes
from weft.distributed.tensor._rules.table import DIRECT_RULES, RULES
