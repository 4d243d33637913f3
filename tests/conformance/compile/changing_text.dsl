# A text that changes at each call costs no new trace unless the program reads it.
import weft
from support import NATIVE, fill, show

log = []


@weft.compile(fullgraph=True)
def labelled(x, step, label):
    log.append(f"{label}: step {step:03d} at {step / 8!r}")
    log.append("%s/%d" % (label, step) + " " + "{}-{}".format(step, label) + str(step))
    return x * step, label


for step in range(12):
    show("labelled", *labelled(fill(2, seed=step), step, f"run {step * 7}"), log[-2:])
if NATIVE:
    assert weft.stats(labelled).compiles == 2 and weft.stats(labelled).graphs == 1


@weft.compile
def reported(x, step):
    y = x.exp()
    print(f"step {step} sum {y.sum().item():.3f} mean {y.mean().item():.3f}", " ".join(["at", f"{y.max().item():.2f}"]))
    return y * 2


for step in range(12):
    show("reported", reported(fill(3, seed=step), step))
if NATIVE:
    stats = weft.stats(reported)
    assert stats.compiles <= 3 and stats.graphs == 4, stats

scales = {f"layer {i}": i + 0.5 for i in range(3)}


@weft.compile(fullgraph=True)
def looked_up(x, index, prefix):
    return x * scales.get(f"{prefix} {index}", -1.0)


for index, prefix in [(0, "layer"), (1, "layer"), (2, "layer"), (1, "other"), (0, "layer"), (2, "other"), (1, "layer")]:
    show(f"{prefix} {index}", looked_up(fill(2), index, prefix))
