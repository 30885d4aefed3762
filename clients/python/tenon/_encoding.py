from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._blocks import Blocks, block_of
from ._context import Context
from ._graph import Graph


def encode(array: NDArray[Any], type: str, context: Context | None = None) -> Blocks:
    """The values in a type such as "q4_K" or "bf16". Rows must be whole blocks of it."""
    length, size = block_of(type)
    if array.ndim == 0 or array.shape[-1] % length:
        raise ValueError(f"rows of {type} are multiples of {length} long, unlike {array.shape}")
    shape = (*array.shape[:-1], array.shape[-1] // length * size)
    blocks = Blocks(type, np.zeros(shape, np.uint8))
    graph = Graph(context)
    graph.op("copy", graph.constant(array), out=graph.tensor(blocks))
    graph.run()
    return blocks


def decode(blocks: Blocks, context: Context | None = None) -> NDArray[np.float32]:
    values = np.zeros(blocks.shape, np.float32)
    graph = Graph(context)
    graph.op("copy", graph.constant(blocks), out=graph.tensor(values))
    graph.run()
    return values
