# Many ops, under placements drawn at random on three ranks, give the values and gradients of whole tensors.
# ranks: 3
# native
from ranks import DEVICE, say
from sharded import compare
from sharded_ops import CASES
from weft.distributed.device_mesh import init_device_mesh

mesh = init_device_mesh(DEVICE, (3,))
for i, (name, fn, *inputs) in enumerate(CASES):
    compare(name, fn, inputs, mesh, tries=8, compiled_tries=i % 2)
say("every case matches")
