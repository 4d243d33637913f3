# native
# Freed memory is used again, and running out is an error that a script survives.
import weft
from support import raises

MEBIBYTE = 1 << 20


def block(mebibytes):
    return weft.empty(mebibytes * MEBIBYTE, dtype=weft.uint8, device="cuda")


start = weft.cuda.memory_allocated()
whole = block(16)
address, reserved = whole.data_ptr(), weft.cuda.memory_reserved()
print((weft.cuda.memory_allocated() - start) // MEBIBYTE)
del whole
parts = [block(4) for _ in range(4)]
del parts[1], parts
print(block(16).data_ptr() == address, weft.cuda.memory_reserved() == reserved, weft.cuda.memory_allocated() == start)
weft.cuda.empty_cache()
print(weft.cuda.memory_reserved() < reserved, weft.cuda.max_memory_allocated() >= 16 * MEBIBYTE)

total = weft.cuda.get_device_properties(0).total_memory // MEBIBYTE
message = raises(MemoryError, lambda: block(2 * total))
print(f"{2 * total * MEBIBYTE} bytes" in message, f"Of its {total}." in message)
# The second fits only once the first has gone back to the driver.
block(total // 2)
print(block(total * 2 // 3).numel() > 0)

grow = weft.compile(lambda x, n: x.expand(n, 1024).contiguous(), dynamic=True)
one = weft.ones(1024, device="cuda")
grow(one, 3)
raises(MemoryError, lambda: grow(one, total * 1024))
print(grow(one, 5).sum().item())
