# After a DistError the ranks are still in step, and a job that catches it ends cleanly.
# ranks: 3
# native
import weft
import weft.distributed as dist
from ranks import MODES, RANK, close, say
from support import raises
from weft.collectives import all_gather, all_reduce, all_to_all, broadcast, permute, wait

assert issubclass(dist.DistError, RuntimeError)
x = weft.ones(6)
DISAGREEMENTS = {
    "which collective comes next": lambda: all_gather(x) if RANK == 2 else all_reduce(x),
    "the dtype": lambda: all_reduce(x.int() if RANK == 0 else x),
    "the size": lambda: all_reduce(x.view(2, 3) if RANK == 1 else x.view(3, 2)),
    "the op": lambda: all_reduce(x, "avg" if RANK == 1 else "sum"),
    "the source": lambda: broadcast(x, RANK),
    "dst": lambda: permute(x, [1, 2, 0] if RANK else [2, 0, 1]),
    "the splits": lambda: all_to_all(x, [2, 2, 2], [1, 2, 3]),
}


def message_of(fn):
    return raises(dist.DistError, fn)


for subject, disagree in DISAGREEMENTS.items():
    for mode, prepare in MODES:
        run = prepare(lambda: disagree() * 2)
        assert message_of(run).startswith("the ranks disagree on " + subject), (mode, subject)
        close(all_reduce(x), x * 3)

# A result that never arrived cannot be read later.
failed = DISAGREEMENTS["the op"]()
assert message_of(lambda: wait(failed)) == message_of(failed.tolist) == message_of(lambda: failed.add_(1))

# The error of a result that was let go comes at a later wait.
DISAGREEMENTS["the dtype"]()
total = all_reduce(x)
assert "int32" in message_of(lambda: wait(total))
close(total, x * 3)

if RANK == 0:
    dist.send(x, 1)
    assert "the size" in message_of(dist.barrier)
elif RANK == 1:
    assert "the size" in message_of(lambda: dist.recv(weft.empty(5), 0))
if RANK > 0:
    dist.barrier()

if RANK < 2:
    started = [all_reduce(x) for _ in range(3)]
    assert message_of(lambda: wait(started[0])).startswith("rank 2 finished")
say("ok")
