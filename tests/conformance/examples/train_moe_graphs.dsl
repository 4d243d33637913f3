# A step of examples/train_moe.dsl is one graph, and in a pipeline each stage and the update are; no routing adds a trace.
# ranks: 4
# native
import os
import sys

import weft
from ranks import COLLECTIVES, say

sys.path.append(os.path.join(os.path.dirname(__file__), "../../../examples"))
import train_moe

SMALL = ["--layers", "2", "--heads", "2", "--experts", "4", "--context", "8", "--batch", "8", "--steps", "12"]
train_moe.print = lambda line, file, flush: None


def report(name, compiled):
    stats = weft.stats(compiled)
    used = [op for op in (*COLLECTIVES, "grouped_mm") if op in stats.ops]
    say(f"{name}: {stats.graphs} graph, {len(stats.breaks)} breaks, {stats.compiles} traces, with {' '.join(used)}")


report("step", train_moe.main([*SMALL, "--dp", "2", "--ep", "2"]).step)
training = train_moe.main([*SMALL, "--pp", "2", "--ep", "2"])
report("stage", training.compiled)
report("update", training.update)
