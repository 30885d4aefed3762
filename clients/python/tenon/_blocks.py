"""Element types, and how arrays of them are described to the host."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import c_string, ffi, lib, sized, text_of

RANK = 4
DTYPES = {"f32": "float32", "f16": "float16", "i8": "int8", "i16": "int16", "i32": "int32",
          "i64": "int64"}  # fmt: skip
_NAMES = {dtype: name for name, dtype in DTYPES.items()} | {"bfloat16": "bf16"}


def type_number(name: str) -> int:
    number = ffi.new("uint32_t *")
    if not isinstance(name, str) or lib.tenon_type_from_name(c_string(name), number):
        raise ValueError(f"{name!r} is not a type, as 'f16' and 'q4_K' are")
    return int(number[0])


def type_name(number: int) -> str:
    return text_of(lib.tenon_type(number).name)


def block_of(name: str) -> tuple[int, int]:
    """The values and the bytes in one block."""
    info = lib.tenon_type(type_number(name))
    return info.block_length, info.block_bytes


@dataclasses.dataclass(frozen=True, eq=False)
class Blocks:
    """An array of a type that NumPy lacks. The last axis of `data` has the bytes of a row, as in a
    GGUF file."""

    type: str
    data: NDArray[np.uint8]

    def __post_init__(self) -> None:
        size = block_of(self.type)[1]
        data = self.data
        if data.dtype != np.uint8 or data.ndim == 0 or data.shape[-1] % size:
            raise ValueError(f"rows of {self.type} are uint8, in multiples of {size}")
        if data.size and data.shape[-1] > 1 and data.strides[-1] != 1:
            raise ValueError("the bytes of a row must be consecutive")

    @property
    def shape(self) -> tuple[int, ...]:
        length, size = block_of(self.type)
        return (*self.data.shape[:-1], self.data.shape[-1] // size * length)


def innermost_first(sizes: tuple[int, ...], unused: int = 1) -> list[int]:
    if len(sizes) > RANK:
        raise ValueError(f"a tensor has at most {RANK} dimensions, not {len(sizes)}")
    return [*reversed(sizes), *[unused] * (RANK - len(sizes))]


def memory_of(array: NDArray[Any] | Blocks) -> NDArray[Any]:
    if not isinstance(array, np.ndarray | Blocks):
        raise TypeError(f"expected a NumPy array or Blocks, not {type(array).__name__}")
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError("a tensor has no mask; fill the array first")
    return array.data if isinstance(array, Blocks) else array


def layout_of(array: NDArray[Any] | Blocks) -> Any:
    """A pointer to its tenon_operand."""
    strides = memory_of(array).strides
    if isinstance(array, Blocks):
        name = array.type
        strides = (*strides[:-1], block_of(name)[1])
    elif array.dtype.name in _NAMES and array.dtype.isnative:
        name = _NAMES[array.dtype.name]
    else:
        raise TypeError(f"Tenon has no {array.dtype}; convert it, as with astype(np.float32)")
    shape = innermost_first(array.shape)
    layout = sized("operand")
    layout[0] = lib.tenon_dense(type_number(name), *shape)
    for axis, stride in enumerate(reversed(strides)):
        if shape[axis] > 1 and 0 not in shape:
            if stride < 0:
                raise ValueError("an array that runs backwards cannot be used in place; copy it")
            layout.strides[axis] = stride
    return layout
