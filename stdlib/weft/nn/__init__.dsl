"""The parts that models are made of."""

from weft._lacking import missing_names
from weft.nn import attention, functional, init, parameter, utils
from weft.nn.activations import GELU, LeakyReLU, LogSoftmax, ReLU, Sigmoid, SiLU, Softmax, Softplus, Tanh
from weft.nn.containers import ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential
from weft.nn.layers import Dropout, Embedding, Flatten, Identity, LayerNorm, Linear, RMSNorm
from weft.nn.losses import BCEWithLogitsLoss, CrossEntropyLoss, MSELoss, NLLLoss
from weft.nn.module import Module
from weft.nn.parameter import Buffer, Parameter

__getattr__ = missing_names("weft.nn")
