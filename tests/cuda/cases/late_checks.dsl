# native
# A GPU goes on past a failed check. The error and the state must still be the interpreter's, also once stretches are replayed.
import weft
import weft.nn.functional as F
from support import fill, raises


def step(table, before, after, ids, targets):
    before.add_(1)
    rows = table[ids].tanh()
    loss = F.cross_entropy((rows @ table.t()).sigmoid() @ table @ table.t(), targets)
    after.add_(loss)
    table.mul_(0.9)
    return loss


def history(function):
    table, before, after = fill(5, 8).cuda(), weft.zeros(3, device="cuda"), weft.zeros(3, device="cuda")
    ids, targets = weft.zeros(4, dtype=weft.long, device="cuda"), weft.zeros(4, dtype=weft.long, device="cuda")
    errors = []
    for turn in range(16):
        ids.fill_(1 << 40 if turn in (1, 8, 12) else turn % 5)
        targets.fill_(7 if turn in (10, 12) else 2)
        try:
            function(table, before, after, ids, targets)
        except IndexError as error:
            errors.append((turn, str(error)))
    return errors, (table, before, after)


compiled = weft.compile(step, fullgraph=True)
(errors, state), (expected_errors, expected_state) = history(compiled), history(step)
assert errors == expected_errors
weft.testing.assert_close(state, expected_state)
print([turn for turn, _ in errors], weft.stats(compiled).compiles)

# No index is safe where there are no elements.
pick = weft.compile(lambda x, i: x[i] * 2, dynamic=True)
index = weft.zeros(3, dtype=weft.long, device="cuda")
pick(weft.ones(4, 3000, device="cuda"), index)
raises(IndexError, lambda: pick(weft.ones(0, 3000, device="cuda"), index))
print(pick(weft.ones(4, 3000, device="cuda"), index).sum().item())
