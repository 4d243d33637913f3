# A finalizer would never run, so it is refused by name.
# error: 6 NotImplementedError: .*__del__
# native


class Log:
    def __del__(self):
        print("closed")
