"""The parts that models are made of."""

from weft._lacking import missing_names
from weft.nn import attention, functional, init, parameter, utils
from weft.nn.activations import GELU, LeakyReLU, LogSoftmax, ReLU, Sigmoid, SiLU, Softmax, Softplus, Tanh
from weft.nn.containers import ModuleDict, ModuleList, ParameterDict, ParameterList, Sequential
from weft.nn.layers import Dropout, Embedding, Flatten, Identity, LayerNorm, Linear, RMSNorm
from weft.nn.losses import BCEWithLogitsLoss, CrossEntropyLoss, MSELoss, NLLLoss
from weft.nn.module import Module
from weft.nn.parameter import Buffer, Parameter


def __getattr__(name: str) -> object:
    # It brings in DTensor, which a script on one device should not wait for.
    if name == "parallel":
        import weft.nn.parallel as parallel

        return parallel
    return missing_names("weft.nn")(name)
