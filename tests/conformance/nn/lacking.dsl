# What the library lacks, or would do silently wrong, is an error that names it.
# native
import weft
import weft.distributed as dist
from support import fill, raises
from weft import collectives, nn

x = fill(3, 2, grad=True)
with weft.device("meta"):
    hollow = nn.Linear(1, 1)

REFUSED = [
    (AttributeError, "weft.fft", lambda: weft.fft),
    (AttributeError, "weft.nn.Conv2d", lambda: nn.Conv2d),
    (AttributeError, "weft.nn.functional.conv2d", lambda: nn.functional.conv2d),
    (AttributeError, "weft.optim.RMSprop", lambda: weft.optim.RMSprop),
    (NotImplementedError, "sparse", lambda: nn.Embedding(3, 2, sparse=True)),
    (NotImplementedError, "complex", lambda: weft.view_as_complex(x)),
    (NotImplementedError, "differentiable", lambda: weft.optim.AdamW([x], differentiable=True)),
    (NotImplementedError, "matrix norm", lambda: weft.linalg.norm(x, 2)),
    (RuntimeError, "to_empty", lambda: hollow.load_state_dict(nn.Linear(1, 1).state_dict())),
    (RuntimeError, "no gradient", lambda: collectives.all_reduce(x, "max").sum().backward()),
    (NotImplementedError, "'tag'", lambda: dist.send(x, 0, tag=1)),
    (RuntimeError, "split", lambda: collectives.all_to_all(x, [2], [3])),
    (ValueError, "'product'", lambda: collectives.all_reduce(x, "product")),
    (ValueError, "src", lambda: collectives.broadcast(x, 1)),
    (ValueError, "dst", lambda: collectives.permute(x, [0, 0])),
    (IndexError, "dimension 2", lambda: collectives.all_gather(x, 2)),
]
for kind, words, call in REFUSED:
    message = raises(kind, call)
    assert words in message, message
print(len(REFUSED), "refused")
