# A generator from before a break is closed where the program drops it, and not at the end of the graph.
import weft


def frozen_turns(log):
    with weft.no_grad():
        try:
            yield from range(3)
        finally:
            log.append("closed")


def leave_by_break(x, log):
    for _ in enumerate(frozen_turns(log)):
        if x.sum() > 0:
            break


def leave_by_return(x, log):
    for _ in frozen_turns(log):
        if x.sum() > 0:
            return


def leave_by_error(x, log):
    try:
        for _ in frozen_turns(log):
            weft.graph_break()
            raise ValueError
    except ValueError:
        pass


for leave in (leave_by_break, leave_by_return, leave_by_error):

    @weft.compile
    def step(x, log):
        leave(x, log)
        log.append("after")
        return x * 2

    for sign in (1, 1, -1, 1):
        log = []
        print(leave.__name__, step(weft.full((2,), float(sign), requires_grad=True), log).requires_grad, log)
