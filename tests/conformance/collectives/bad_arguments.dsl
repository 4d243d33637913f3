# A wrong argument is refused before anything is sent, so the ranks stay in step.
# ranks: 2
# native
import weft
import weft.distributed as dist
from ranks import RANK, close, say
from support import raises
from weft.collectives import all_gather, all_reduce, all_to_all, permute, reduce_scatter, wait
from weft.distributed.device_mesh import init_device_mesh
from weft.distributed.tensor import Shard, distribute_tensor

x = weft.ones(3, 2)
others = [dist.new_group([rank]) for rank in range(2)][1 - RANK]
grid = init_device_mesh("cpu", (2, 1))
sharded = distribute_tensor(weft.ones(4), init_device_mesh("cpu", (2,)), [Shard(0)])
assert wait(sharded) is sharded
REFUSED = [
    (TypeError, "not a DTensor", lambda: all_reduce(sharded)),
    (TypeError, "not a DTensor", lambda: dist.send(sharded, 1 - RANK)),
    (TypeError, "not a list", lambda: dist.recv([], 1 - RANK)),
    (TypeError, "not a str", lambda: all_reduce(x, group="world")),
    (RuntimeError, "mesh", lambda: all_reduce(x, group=grid)),
    (RuntimeError, "evenly among 2 ranks", lambda: reduce_scatter(x)),
    (RuntimeError, "evenly among 2 ranks", lambda: all_to_all(x)),
    (RuntimeError, "do not add up", lambda: all_to_all(x, [1, 1], [1, 1])),
    (RuntimeError, "negative", lambda: all_to_all(x, [1, 1], [4, -1])),
    (RuntimeError, "floating-point", lambda: all_reduce(x.long(), "avg")),
    (ValueError, "3 entries for a group of 2", lambda: all_to_all(x, [1, 1, 1], [1, 2])),
    (ValueError, "no member", lambda: all_gather(x, group=others)),
    (ValueError, "no member", lambda: permute(x, [0], others)),
    (ValueError, "no member", lambda: dist.broadcast(x, 2)),
    (ValueError, "itself", lambda: dist.send(x, RANK)),
    (ValueError, "rank 2 in a world of 2", lambda: dist.new_group([0, 2])),
    (ValueError, "rank 1 twice", lambda: dist.new_group([1, 1])),
    (ValueError, "launcher", lambda: dist.init_process_group(world_size=4)),
    (NotImplementedError, "src=None", lambda: dist.recv(x)),
    (IndexError, "dimension 0", lambda: all_gather(x.sum())),
]
for kind, words, call in REFUSED:
    if RANK == 0:
        assert words in raises(kind, call), (words, raises(kind, call))
close(all_reduce(x), x * 2)
say("ok")
