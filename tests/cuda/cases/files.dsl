# native
# As in PyTorch, a tensor is loaded onto the device that it was saved from, unless map_location says otherwise.
import weft

last = f"cuda:{weft.cuda.device_count() - 1}"
w = weft.arange(6.0, device=last).view(2, 3).t()
weft.save({"w": w, "tied": w, "host": w.cpu()}, "mixed.state")


def show(**options):
    state = weft.load("mixed.state", **options)
    assert all([x.tolist() == w.tolist() for x in state.values()]) and state["w"] is state["tied"]
    print([x.device.type for x in state.values()], state["w"].device == w.device)


show()
show(map_location="cpu")
show(map_location=last)
show(map_location={last: "cpu"})
show(map_location={"cpu": last})
show(map_location=lambda storage, location: storage)
show(map_location=lambda storage, location: None)

with open("mixed.state", "rb") as file:
    whole = file.read()
with open("mixed.state", "wb") as file:
    file.write(whole.replace(last.encode(), b"cuda:9"))
try:
    show()
except RuntimeError as error:
    print("saved from cuda:9" in str(error), "map_location" in str(error))
show(map_location="cpu")
