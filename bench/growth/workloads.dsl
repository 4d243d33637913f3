"""Does one kind of work at a given size, and prints the seconds and MiB it took: workloads.dsl [NAME SIZE]. It writes files."""

import copy
import json
import sys
import time

import weft
from weft import nn
from weft.distributed import checkpoint
from weft.distributed.checkpoint.state_dict import get_state_dict, set_state_dict

WORKLOADS = {}


def workload(usual_size):
    """The decorated function prepares, and returns what is timed."""
    return lambda prepare: WORKLOADS.setdefault(prepare.__name__, (usual_size, prepare))


def script(source):
    with open("generated.dsl", "w") as file:
        file.write(source)
    sys.path.insert(0, ".")

    def run():
        import generated

    return run


def layers(n):
    return nn.Sequential(*[nn.Linear(4, 4) for _ in range(n)])


@workload(2000)
def script_of_functions(n):
    return script("".join([f"def f{i}(a, b={i}):\n    return [a + b, 'n{i}', {i}.5]\nv{i} = f{i}(1)\n" for i in range(n)]))


@workload(1000)
def script_of_one_function(n):
    lines = [f"    v{i + 1} = v{i} + {i}\n    for _ in range(1):\n        if v{i} < 0: return lambda: v{i}\n" for i in range(n)]
    return script(f"def f(v0):\n{''.join(lines)}f(0)")


@workload(1000)
def script_of_locals(n):
    lines = [f"    try:\n        v{i + 1} = v{i} + 1\n    except KeyError:\n        pass\n" for i in range(n)]
    return script(f"def f(v0):\n{''.join(lines)}f(0)")


@workload(5000)
def script_of_one_line(n):
    return script("table = {" + ", ".join([f"'é{i}': ({i}, abs({i}))" for i in range(n)]) + "}")


@workload(10000)
def text_and_json(n):
    text = json.dumps({f"é{i}": [i, 0.5] for i in range(n)}, ensure_ascii=False)

    def run():
        grown = ""
        for i in range(len(text)):
            grown += text[i]
        return json.dumps(copy.deepcopy(json.loads(grown)))

    return run


@workload(5000)
def tape(n):
    def run():
        y = x = weft.ones(2, requires_grad=True)
        for _ in range(n):
            y = y.sin() + x
        y.sum().backward()

    return run


@workload(300)
def graph(n):
    model, x = layers(n), weft.ones(2, 4)
    return weft.compile(lambda: model(x).sum().backward(), fullgraph=True)


@workload(500)
def optimizer_step(n):
    def run():
        model = layers(n)
        optimizer = weft.optim.AdamW(model.parameters())
        model(weft.ones(4)).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.load_state_dict(optimizer.state_dict())

    return run


@workload(500)
def file_of_many_tensors(n):
    model = layers(n)

    def run():
        weft.save(model.state_dict(), "model.safetensors")
        model.load_state_dict(weft.load("model.safetensors"))

    return run


def round_trip(model):
    optimizer = weft.optim.AdamW(model.parameters())

    def run():
        weights, moments = get_state_dict(model, optimizer)
        checkpoint.save({"model": weights, "optimizer": moments}, checkpoint_id="run")
        checkpoint.load({"model": weights, "optimizer": moments}, checkpoint_id="run")
        set_state_dict(model, optimizer, model_state_dict=weights, optim_state_dict=moments)

    return run


@workload(100)
def checkpoint_of_many_tensors(n):
    return round_trip(layers(n))


@workload(1000)
def checkpoint_of_large_tensors(n):
    return round_trip(nn.Linear(1000, n))


def status_in_mebibytes(field):
    with open("/proc/self/status") as file:
        return int(file.read().partition(field + ":")[2].split()[0]) / 1024


if len(sys.argv) == 1:
    print(json.dumps({name: size for name, (size, _) in WORKLOADS.items()}))
else:
    work = WORKLOADS[sys.argv[1]][1](int(sys.argv[2]))
    start, before = time.process_time(), status_in_mebibytes("VmRSS")
    work()
    print(time.process_time() - start, status_in_mebibytes("VmHWM") - before)
