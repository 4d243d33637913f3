"""Tensors, gradients, models and the compiler. `torch` is another name for this package."""

# This shadows builtins such as `int`, `max` and `sum`, so code belongs in the modules below and not here.
from weft._native import *

from math import e, inf, nan, pi

from weft._assertions import _check
from weft._composites import *
from weft._lacking import complex_numbers as complex, missing_names as _missing_names
from weft.autograd import enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled
from weft import amp, autograd, backends, cuda, linalg, nn, optim, random, testing, utils
from weft import _dynamo, _foreach, collectives, compiler, distributed
from weft._libraries import export, load_library
from weft._progress import progress
from weft.amp import autocast, get_autocast_dtype, is_autocast_enabled
from weft.backends import get_float32_matmul_precision, set_float32_matmul_precision, use_deterministic_algorithms
from weft.random import seed
from weft.compiler import (
    GraphBreakError,
    allow_in_graph,
    compile,
    disable,
    graph_break,
    is_compiling,
    mark_dynamic,
    stats,
)

__version__ = "0.1.0"
newaxis = None
view_as_complex = view_as_real = complex
__getattr__ = _missing_names("weft")
