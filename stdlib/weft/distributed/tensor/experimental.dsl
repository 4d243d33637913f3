"""What PyTorch keeps under this name."""

from weft._lacking import missing_names
from weft.distributed.tensor._call import implicit_replication

__getattr__ = missing_names("weft.distributed.tensor.experimental")
