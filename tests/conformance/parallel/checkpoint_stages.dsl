# Ranks that hold different layers save one checkpoint, from which any other layout resumes, optimizer and schedule included.
# ranks: 2
# native
import weft
import weft.distributed.checkpoint as checkpoint
from ranks import RANK, FeedForward, close, match, mine, say
from support import fill, init, raises
from weft import nn
from weft.distributed.checkpoint.state_dict import StateDictOptions, get_state_dict, set_state_dict
from weft.distributed.fsdp import fully_shard
from weft.nn.parallel import DistributedDataParallel


class Layers(nn.Module):
    def __init__(self, numbers, seed):
        super().__init__()
        self.layers = nn.ModuleDict({str(i): init(FeedForward(4, 5), seed + i) for i in numbers})
        if 0 in numbers:
            self.idle = nn.Parameter(weft.full((3,), float(seed)))

    def forward(self, x):
        return sum([layer(x).square().mean() for layer in self.layers.values()])


class Training:
    def __init__(self, model, lr, options=None):
        self.model, self.options = model, options
        self.optimizer = weft.optim.AdamW(model.parameters(), lr=lr, betas=(0.8, 0.9), eps=1e-3)
        self.schedule = weft.optim.lr_scheduler.CosineAnnealingLR(self.optimizer, T_max=10)

    def step(self, x):
        self.model(x).backward()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.schedule.step()

    def state_dict(self):
        weights, moments = get_state_dict(self.model, self.optimizer, options=self.options)
        return {"model": weights, "optimizer": moments, "schedule": self.schedule.state_dict()}

    def load_state_dict(self, state):
        weights, moments = state["model"], state["optimizer"]
        set_state_dict(self.model, self.optimizer, model_state_dict=weights, optim_state_dict=moments, options=self.options)
        self.schedule.load_state_dict(state["schedule"])


def started(numbers, options=None):
    training = Training(Layers(numbers, 0), 0.05, options)
    training.step(x)
    training.step(x)
    return training


def goes_on_alike(resumed, model, numbers, batch):
    single = started(numbers)
    resumed.step(batch)
    single.step(x)
    match(model, single.model)
    assert resumed.optimizer.param_groups[0]["betas"] == (0.8, 0.9)


x = fill(6, 4)
for options in (StateDictOptions(flatten_optimizer_state_dict=True), None):
    checkpoint.save({"run": started([RANK], options)}, checkpoint_id="stages")
    swapped, sharded, replicated = Layers([1 - RANK], 7), fully_shard(Layers([0, 1], 7)), Layers([0, 1], 7)
    for model, called, numbers, batch in [
        (swapped, swapped, [1 - RANK], x),
        (sharded, sharded, [0, 1], mine(x)),
        (replicated, DistributedDataParallel(replicated), [0, 1], mine(x)),
    ]:
        resumed = Training(called, 0.9, options)
        checkpoint.load({"run": resumed}, checkpoint_id="stages")
        goes_on_alike(resumed, model, numbers, batch)
        # A parameter that has had no gradient yet gets no state.
        assert len(resumed.optimizer.state) == 4 * len(numbers)

for empty in ({}, {"state": {}}, weft.optim.AdamW(Layers([0], 0).parameters())):
    assert "restart" in raises(RuntimeError, lambda: checkpoint.load({"run": {"optimizer": empty}}, checkpoint_id="stages"))

# Whole tensors on rank 0 alone fill a sharded model, even one that is still on meta.
source = Training(fully_shard(Layers([0, 1], 0)), 0.05, StateDictOptions(full_state_dict=True, cpu_offload=True))
source.step(mine(x))
source.step(mine(x))
state = source.state_dict()
assert bool(state["model"]) == bool(state["optimizer"]) == (RANK == 0)
resumed = Training(fully_shard(Layers([0, 1], 7)), 0.9, StateDictOptions(full_state_dict=True, broadcast_from_rank0=True))
resumed.load_state_dict(state)
goes_on_alike(resumed, resumed.model, [0, 1], mine(x))
hollow = fully_shard(Layers([0, 1], 7).to("meta"))
checkpoint.state_dict.set_model_state_dict(hollow, state["model"], options=resumed.options)
close(hollow(x), source.model(x))
say("ok")
