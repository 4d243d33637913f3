# Recursion through descriptors alone, with no frame to count.
# error: 9 RecursionError
class Loop:
    pass


Loop.__get__ = Loop()
Loop.member = Loop()
Loop().member
