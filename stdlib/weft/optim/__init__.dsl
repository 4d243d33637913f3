"""Optimizers and learning-rate schedules."""

from weft._lacking import missing_names
from weft.optim import lr_scheduler
from weft.optim.adam import Adam, AdamW
from weft.optim.optimizer import Optimizer
from weft.optim.sgd import SGD

__getattr__ = missing_names("weft.optim")
