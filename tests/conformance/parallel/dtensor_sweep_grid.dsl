# The same on meshes of several dimensions, where one dimension of a tensor may be cut twice, in either order.
# ranks: 4
# native
from ranks import DEVICE, say
from sharded import compare
from sharded_ops import CASES
from weft.distributed.device_mesh import init_device_mesh

grid, deep = init_device_mesh(DEVICE, (2, 2)), init_device_mesh(DEVICE, (2, 1, 2))
for i, (name, fn, *inputs) in enumerate(CASES):
    compare(name, fn, inputs, grid, tries=5, compiled_tries=1 - i % 2)
    compare(name, fn, inputs, deep, tries=2, compiled_tries=0)
say("every case matches")
