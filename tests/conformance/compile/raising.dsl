# A call that raises keeps its earlier effects, reuses its graph, and never takes the place of a call that does not.
import weft
from support import NATIVE, fill, raises, show

log = []


@weft.compile(fullgraph=True)
def pick(x, index, refuse):
    x.add_(1)
    log.append(index)
    if refuse:
        raise ValueError("refused")
    return x[index] * 2


x = fill(4)
for index in (0, 1, 2):
    show("picked", pick(x, index, False))
for index in range(5):
    show("refused", raises(ValueError, pick, x, index, True), x, len(log))
if NATIVE:
    assert weft.stats(pick).compiles == 3
# Each bad index has its own message, and none of them uses up one of the place's eight graphs.
for index in range(4, 16):
    print(raises(IndexError, pick, x, index, False))
show("picked", pick(x, -1, False), pick(x, 3, False), len(log))
if NATIVE:
    assert weft.stats(pick).graphs == 1 and weft.stats(pick).breaks == []


@weft.compile
def drops_a_generator(x):
    def cleaned_up():
        try:
            yield x * 2
        finally:
            x.add_(1)

    unfinished = cleaned_up()
    return next(unfinished)


for i in range(3):
    x = fill(2, seed=i)
    show("dropped", drops_a_generator(x), x)
