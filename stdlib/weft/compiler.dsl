"""Compiling functions and modules."""

class GraphBreakError(RuntimeError):
    pass

def compile(fn=None, **options):
    return fn if fn is not None else lambda fn: fn

def disable(fn):
    return fn

allow_in_graph = disable

def graph_break():
    pass

def mark_dynamic(tensor, dim):
    pass

def is_compiling():
    return False

def stats(fn):
    raise NotImplementedError

def export(fn, example_args, name=None):
    pass
