"""Quantized tensor graphs over NumPy arrays, and language models from GGUF files."""

from ._blocks import Blocks
from ._context import Context, Device
from ._encoding import decode, encode
from ._graph import Graph, Tensor
from ._model import Message, Model
from ._native import TenonError, version
from ._sampling import Sampling

__version__: str = version()
__all__ = [
    "Blocks",
    "Context",
    "Device",
    "Graph",
    "Message",
    "Model",
    "Sampling",
    "TenonError",
    "Tensor",
    "decode",
    "encode",
]
