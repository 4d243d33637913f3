# Importing NumPy succeeds, and its first use is the error.
# error: 6 NotImplementedError: .*numpy\.zeros
# native
import numpy as np

np.zeros(3)
