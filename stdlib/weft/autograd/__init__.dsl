"""Gradients: the backward pass, its modes and hooks, and functions with a backward of their own."""

from weft.autograd import function, graph, hooks
from weft.autograd.engine import backward, grad, queue_callback
from weft.autograd.function import Function
from weft.autograd.grad_mode import (
    enable_grad,
    inference_mode,
    is_grad_enabled,
    is_inference_mode_enabled,
    no_grad,
    set_grad_enabled,
)
from weft.autograd.numerical import gradcheck, gradgradcheck
