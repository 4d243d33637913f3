# A file in version 1 of the format, which every later release must load whole.
# native
import os

import weft
from support import show

state = weft.load(os.path.join(os.path.dirname(__file__), "stored_version_1.safetensors"))
for key, value in state["model"].items():
    show(key, value, value.requires_grad)
show("tied", state["model"]["head"].data_ptr() == state["model"]["table"].data_ptr())
print(state["optimizer"], state["plain"], sep="\n")
