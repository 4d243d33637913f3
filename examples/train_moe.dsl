"""Trains a character-level mixture-of-experts model on several ranks, with four kinds of parallelism that combine.

Start as many ranks as the product of the degrees: weft run -n 4 train_moe.dsl --dp 2 --ep 2. Every layout takes the same
batches and gives the same losses, and --resume goes on from a checkpoint under any other layout.
"""

from __future__ import annotations

import argparse
import math
import os
import sys
import time
from dataclasses import asdict, dataclass

import character_models as common
import weft
import weft.distributed as dist
import weft.nn.functional as F
from character_models import HEAD_SIZE
from weft import Tensor, nn
from weft.collectives import all_reduce
from weft.distributed import checkpoint
from weft.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from weft.distributed.device_mesh import DeviceMesh, init_device_mesh
from weft.distributed.experts import MoE, expert_parallel
from weft.distributed.fsdp import fully_shard
from weft.distributed.pipelining import PipelineStage, Schedule1F1B
from weft.distributed.tensor import DTensor, Replicate, Shard
from weft.distributed.tensor.parallel import ColwiseParallel, PrepareModuleInput, RowwiseParallel, parallelize_module

CHECKPOINT_VERSION = 1
WARMUP_STEPS = 20
HELD_OUT_BATCHES = 8


@dataclass
class Settings:
    alphabet: str
    steps: int = 400
    layers: int = 4
    heads: int = 4
    experts: int = 8
    top_k: int = 2
    context: int = 64
    batch: int = 16
    lr: float = 6e-3
    seed: int = 0


OPTION_HELP = {**common.OPTION_HELP, "experts": "experts in each block", "top_k": "experts that each character visits"}

# In the order of the mesh's dimensions: neighbouring ranks, which are likeliest to share a machine, talk the most.
DEGREE_HELP = {
    "pp": "pipeline stages, which divide the blocks",
    "dp": "data-parallel ranks, which divide the batch, and shard all weights and the optimizer",
    "ep": "expert-parallel ranks, which divide the batch and the experts",
    "tp": "tensor-parallel ranks, which divide the heads in attention, and the context elsewhere",
}


class Attention(nn.Module):
    """It has as many heads as its projections give it, so tensor parallelism only needs to shard those."""

    def __init__(self, dim: int, context: int) -> None:
        super().__init__()
        self.q, self.k, self.v, self.out = [nn.Linear(dim, dim, bias=False) for _ in range(4)]
        self.attend = common.RotaryAttention(context)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = [project(x).unflatten(-1, (-1, HEAD_SIZE)).transpose(1, 2) for project in (self.q, self.k, self.v)]
        return self.out(self.attend(q, k, v))


class Block(nn.Module):
    def __init__(self, dim: int, settings: Settings) -> None:
        super().__init__()
        self.attention_norm, self.attention = nn.RMSNorm(dim), Attention(dim, settings.context)
        self.moe_norm, self.moe = nn.RMSNorm(dim), MoE(dim, dim, settings.experts, settings.top_k)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.attention_norm(x))
        return x + self.moe(self.moe_norm(x))


def build_stage(settings: Settings, stage: int, stages: int) -> nn.Sequential:
    """One stage's layers. Each has a name and a seed of its own, which do not depend on the layout."""
    dim, letters = settings.heads * HEAD_SIZE, len(settings.alphabet)
    blocks = range(settings.layers * stage // stages, settings.layers * (stage + 1) // stages)
    layers = [("embed", 0, lambda: nn.Embedding(letters, dim))] if stage == 0 else []
    layers += [(f"block{i}", 2 + i, lambda: Block(dim, settings)) for i in blocks]
    if stage == stages - 1:
        layers.append(("head", 1, lambda: nn.Sequential(nn.RMSNorm(dim), nn.Linear(dim, letters))))
    model = nn.Sequential()
    for name, number, make in layers:
        weft.manual_seed(settings.seed * (settings.layers + 2) + number)
        model.add_module(name, make())
    return model


def spread(model: nn.Sequential, mesh: DeviceMesh) -> None:
    """Shards a stage over the other three dimensions of the mesh. Data parallelism goes on last."""
    by_heads = {
        "attention": PrepareModuleInput(input_layouts=Shard(1), desired_input_layouts=Replicate()),
        **{f"attention.{name}": ColwiseParallel() for name in "qkv"},
        "attention.out": RowwiseParallel(output_layouts=Shard(1)),
    }
    for block in [layer for layer in model if isinstance(layer, Block)]:
        if mesh["tp"].size() > 1:
            parallelize_module(block, mesh["tp"], by_heads)
        if mesh["ep"].size() > 1:
            expert_parallel(block.moe, mesh["ep"])
        if mesh["dp"].size() > 1:
            fully_shard(block, mesh=mesh["dp"])
    if mesh["dp"].size() > 1:
        fully_shard(model, mesh=mesh["dp"])


def local(x: Tensor) -> Tensor:
    return x.to_local() if isinstance(x, DTensor) else x


class Training:
    """This rank's part of the model and of its optimizer."""

    def __init__(self, settings: Settings, mesh: DeviceMesh, steps_done: int) -> None:
        self.settings, self.mesh, self.steps_done = settings, mesh, steps_done
        stage, stages = mesh["pp"].get_local_rank(), mesh["pp"].size()
        self.model = build_stage(settings, stage, stages)
        spread(self.model, mesh)
        # As a tensor, the rate can change without a new trace.
        self.optimizer = common.adamw(self.model, weft.tensor(settings.lr))
        if stages == 1:
            self.step = weft.compile(self.learn_in_one_graph, fullgraph=True)
            return
        self.compiled = weft.compile(self.model, fullgraph=True)
        rows = settings.batch // (mesh["dp"].size() * mesh["ep"].size())
        ours = PipelineStage(self.compiled, stage, stages, weft.get_default_device(), group=mesh.get_group("pp"))
        self.schedule = Schedule1F1B(ours, min(rows, 2 * stages), self.loss, scale_grads=False)
        self.update, self.step = weft.compile(self.update, fullgraph=True), self.learn_in_a_pipeline

    def batch(self, text: Tensor, number: int) -> tuple[Tensor, Tensor]:
        """This rank's inputs and targets, out of a batch that depends on its number alone."""
        generator = weft.Generator(text.device).manual_seed((self.settings.seed << 32) + number)
        windows = common.random_windows(text, self.settings, generator)
        pair = weft.stack([windows[:, :-1], windows[:, 1:]])
        for name, dim in (("dp", 1), ("ep", 1), ("tp", 2)):
            pair = pair.chunk(self.mesh[name].size(), dim)[self.mesh[name].get_local_rank()]
        return pair[0].contiguous(), pair[1].contiguous()

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Summed over micro-batches, ep and tp, and averaged over dp as fully_shard does, this is the batch's mean."""
        share = self.mesh["dp"].size() / (self.settings.batch * self.settings.context)
        return F.cross_entropy(logits.flatten(0, 1), targets.flatten(), reduction="sum") * share

    def whole_loss(self, losses: list[Tensor]) -> Tensor:
        return all_reduce(sum([loss.detach() for loss in losses], weft.zeros(()))) / self.mesh["dp"].size()

    def learn_in_one_graph(self, inputs: Tensor, targets: Tensor) -> Tensor:
        loss = self.loss(self.model(inputs), targets)
        loss.backward()
        self.update()
        return self.whole_loss([loss])

    def learn_in_a_pipeline(self, inputs: Tensor, targets: Tensor) -> Tensor:
        losses = []
        self.schedule.step(inputs, target=targets, losses=losses, return_outputs=False)
        self.update()
        return self.whole_loss(losses)

    def sum_gradients_of_copies(self, name: str) -> None:
        """A parameter that is not sharded along this dimension of the mesh has seen only this rank's characters."""
        parameters = self.model.parameters()
        gradients = [local(p.grad) for p in parameters if not isinstance(p, DTensor) or name not in p.device_mesh.mesh_dim_names]
        total = all_reduce(weft.cat([gradient.flatten() for gradient in gradients]), group=self.mesh[name])
        for gradient, part in zip(gradients, total.split([gradient.numel() for gradient in gradients])):
            gradient.copy_(part.view_as(gradient))

    @weft.no_grad()
    def update(self) -> None:
        for name in ("ep", "tp"):
            if self.mesh[name].size() > 1:
                self.sum_gradients_of_copies(name)
        stage_norm = local(nn.utils.get_total_norm([p.grad for p in self.model.parameters()]))
        norm = all_reduce(stage_norm.square(), group=self.mesh["pp"]).sqrt()
        nn.utils.clip_grads_with_norm_(self.model.parameters(), 1.0, norm)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def learn(self, text: Tensor) -> float:
        """Takes one step. The rate does not depend on --steps, so a longer run has the same beginning."""
        self.steps_done += 1
        warmth = self.steps_done / WARMUP_STEPS
        for group in self.optimizer.param_groups:
            group["lr"].fill_(self.settings.lr * min(warmth, warmth**-0.5))
        loss = self.step(*self.batch(text, self.steps_done)).item()
        common.require_finite(loss, self.steps_done)
        return loss

    @weft.no_grad()
    def held_out_loss(self, text: Tensor) -> float:
        total = 0.0
        for number in range(HELD_OUT_BATCHES):
            (inputs, targets), losses = self.batch(text, number), []
            if self.mesh["pp"].size() > 1:
                self.schedule.eval(inputs, target=targets, losses=losses, return_outputs=False)
            else:
                losses.append(self.loss(self.model(inputs), targets))
            total += self.whole_loss(losses).item()
        return total / HELD_OUT_BATCHES

    def save(self, folder: str) -> None:
        weights, optimizer = get_state_dict(self.model, self.optimizer)
        run = {"version": CHECKPOINT_VERSION, "settings": asdict(self.settings), "steps_done": self.steps_done}
        checkpoint.save({"model": weights, "optimizer": optimizer, "run": run}, checkpoint_id=folder)

    def load(self, folder: str) -> None:
        state = dict(zip(("model", "optimizer"), get_state_dict(self.model, self.optimizer)))
        checkpoint.load(state, checkpoint_id=folder)
        set_state_dict(self.model, self.optimizer, model_state_dict=state["model"], optim_state_dict=state["optimizer"])


def misfit(settings: Settings, options: argparse.Namespace) -> str | None:
    """Says why the degrees cannot divide this model and its batch among the ranks."""
    pp, dp, ep, tp = [getattr(options, name) for name in DEGREE_HELP]
    needed, ranks = pp * dp * ep * tp, dist.get_world_size()
    rules = [
        (needed == ranks, f"the degrees multiply to {needed}, but the rank count is {ranks}: use weft run -n {needed}"),
        (settings.top_k <= settings.experts, f"--top-k {settings.top_k} is more than --experts {settings.experts}"),
        (pp <= settings.layers, f"--pp {pp} is more than --layers {settings.layers}"),
        (settings.experts % ep == 0, f"--ep {ep} does not divide --experts {settings.experts}"),
        (settings.heads % tp == 0, f"--tp {tp} does not divide --heads {settings.heads}"),
        (settings.context % tp == 0, f"--tp {tp} does not divide --context {settings.context}"),
        (settings.batch % (dp * ep) == 0, f"--dp {dp} times --ep {ep} does not divide --batch {settings.batch}"),
        (settings.batch >= dp * ep * pp, f"--batch {settings.batch} is too small to give each of --pp {pp} a micro-batch"),
    ]
    return next((problem for holds, problem in rules if not holds), None)


def choose_settings(options: argparse.Namespace, text: str) -> tuple[Settings, int]:
    """Also returns how many steps are done."""
    alphabet, given = common.alphabet_of(text, options.text), common.given_settings(options, OPTION_HELP)
    if not options.resume:
        return Settings(alphabet, **given), 0
    state = {"run": {"version": None, "settings": asdict(Settings("")), "steps_done": None}}
    checkpoint.load(state, checkpoint_id=options.checkpoint)
    run = state["run"]
    if run["version"] != CHECKPOINT_VERSION:
        raise ValueError(f"{options.checkpoint} has version {run['version']}, and this program reads {CHECKPOINT_VERSION}")
    settings = Settings(**run["settings"])
    common.resume_settings(settings, run["steps_done"], alphabet, given, options)
    return settings, run["steps_done"]


def say(line: str, file: object = None) -> None:
    if dist.get_rank() == 0:
        print(line, file=file, flush=True)


class Parser(argparse.ArgumentParser):
    """Every rank reads the same options, and only the first speaks of them."""

    def __init__(self) -> None:
        super().__init__(description=__doc__)
        for name, words in DEGREE_HELP.items():
            self.add_argument(f"--{name}", type=int, default=1, help=f"{words} (default: 1)")
        common.add_options(self, Settings, OPTION_HELP)
        self.add_argument("--checkpoint", default="train_moe.checkpoint", help="the folder to save to")
        self.add_argument("--save-every", type=int, default=100, help="steps between checkpoints (default: 100)")
        self.add_argument("--reports", type=int, default=20, help="how often in all to print the loss (default: 20)")

    def print_help(self, file: object = None) -> None:
        say(self.format_help().rstrip(), file)

    def error(self, message: str) -> None:
        say(f"{self.prog}: error: {message}", sys.stderr)
        dist.barrier()
        sys.exit(2)


def train(training: Training, text: Tensor, options: argparse.Namespace) -> None:
    last, losses = training.settings.steps, []
    for step in range(training.steps_done + 1, last + 1):
        losses.append(training.learn(text))
        if step % math.ceil(last / options.reports) == 0 or step == last:
            say(f"step {step}: training loss {sum(losses) / len(losses):.5f}")
            losses.clear()
        if step % options.save_every == 0 or step == last:
            training.save(options.checkpoint)


def main(arguments: list[str] | None = None) -> Training:
    parser, started = Parser(), time.perf_counter()
    options = parser.parse_args(arguments)
    common.require_positive(parser, options)
    if os.path.isfile(options.checkpoint):
        parser.error(f"--checkpoint must name a folder, and {options.checkpoint} is a file")
    text = common.read_text(options.text)
    settings, steps_done = choose_settings(options, text)
    if problem := misfit(settings, options):
        parser.error(problem)
    seen, held_out = common.encode_and_split(text, settings)

    degrees = {name: getattr(options, name) for name in DEGREE_HELP}
    mesh = init_device_mesh(weft.get_default_device().type, tuple(degrees.values()), mesh_dim_names=tuple(degrees))
    training = Training(settings, mesh, steps_done)
    size = all_reduce(weft.tensor(sum([p.numel() for p in training.model.parameters()])), group=mesh["pp"]).item()
    held = sum([local(p).numel() for p in training.model.parameters()])
    layout = " ".join([f"--{name} {degree}" for name, degree in degrees.items()])
    say(f"{size:,} parameters, {held:,} of them on rank 0 ({layout}); {len(seen):,} characters to learn from")
    if options.resume:
        training.load(options.checkpoint)
        say(f"resumed from {options.checkpoint} at step {steps_done}")

    train(training, seen, options)
    loss = training.held_out_loss(held_out)
    say(f"held-out loss {loss:.5f} nats per character, after {time.perf_counter() - started:.0f} s")
    return training


if __name__ == "__main__":
    main()
