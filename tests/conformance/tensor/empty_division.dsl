# An integer division by zero raises only if there is an element to divide.
import weft


def wrap(x, divisor):
    return x % divisor, x // divisor


for function in (wrap, weft.compile(wrap, dynamic=True)):
    for rows in (2, 0):
        for divisor in (2, 0, weft.tensor([1, 0])):
            try:
                print([result.tolist() for result in function(weft.arange(rows * 2).view(rows, 2), divisor)])
            except RuntimeError as error:
                print(error)
