from __future__ import annotations

import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds, normalize_axis_index
from numpy.typing import NDArray

from ._blocks import (
    DTYPES,
    RANK,
    Blocks,
    innermost_first,
    layout_of,
    memory_of,
    type_name,
    type_number,
)
from ._context import Context, context_of
from ._native import Owned, call, ffi, lib, sized
from ._parameters import Parameter, constant, parameters_of, struct_of

_GRAPH, _TENSOR, _WINDOW = (
    ffi.typeof(f"tenon_{it} *") for it in ["graph", "tensor", "window_params"]
)


def _owner(array: NDArray[Any]) -> NDArray[Any]:
    while isinstance(array.base, np.ndarray) and array.base.flags.writeable:
        array = array.base
    return array


def _flattened(given: Sequence[int | Sequence[int]]) -> list[int]:
    return [it for part in given for it in (part if isinstance(part, Sequence) else [part])]


class Graph:
    """Tensors, and the nodes that compute them. Shapes are NumPy's, outermost first.

    Calls from several threads take turns. After its first run a graph cannot grow, and after the
    library has refused one of its nodes it cannot run.
    """

    def __init__(self, context: Context | None = None) -> None:
        self._context = context_of(context)
        self._constants: list[NDArray[Any]] = []
        self._writables: list[NDArray[Any]] = []
        # The host sees hazards by buffer, so all views of an array share one.
        self._buffers: dict[tuple[int, int], Owned] = {}
        # NumPy refuses to resize an array that has a weak reference, even when told not to check.
        self._watched: list[weakref.ref[NDArray[Any]]] = []
        arrays = (self._constants, self._writables)
        self._graph = Owned(lib, "graph", self._context.pointer, needs=(self._context, arrays))
        self._planned: tuple[Owned, Owned] | None = None
        self._lock = threading.RLock()

    def tensor(self, array: NDArray[Any] | Blocks) -> Tensor:
        """The array itself, not a copy: each run reads it anew, and a node may write it."""
        memory, layout = memory_of(array), layout_of(array)
        if not memory.flags.writeable:
            raise ValueError("the array is read-only; give it to constant(), or copy it")
        owner = _owner(memory)
        bounds = byte_bounds(owner)
        with self._lock:
            if any(np.shares_memory(memory, it) for it in self._constants):
                raise ValueError("the array overlaps one of the graph's constants")
            if bounds not in self._buffers:
                if any(max(low, bounds[0]) < min(high, bounds[1]) for low, high in self._buffers):
                    raise ValueError("the array overlaps another, but they are not views of one")
                self._buffers[bounds] = self._wrap(owner, 0)
            self._writables.append(memory)
            offset = memory.ctypes.data - bounds[0] if memory.size else 0
            buffer = self._buffers[bounds].pointer
            return self._add(lib.tenon_graph_tensor, len(array.shape), layout, buffer, offset)

    def constant(self, array: NDArray[Any] | Blocks) -> Tensor:
        """A weight, which must not change from now on. A device may copy it to its own memory, or
        into an order that it reads faster."""
        memory, layout = memory_of(array), layout_of(array)
        with self._lock:
            if any(np.shares_memory(memory, it) for it in self._writables):
                raise ValueError("the array overlaps one of the graph's tensors")
            buffer = self._wrap(memory, lib.TENON_BUFFER_CONSTANT)
            self._constants.append(memory)
            return self._add(lib.tenon_graph_tensor, len(array.shape), layout, buffer.pointer, 0)

    def empty(self, shape: Sequence[int], type: str = "f32") -> Tensor:
        """A tensor that lives only inside a run: an `out` that sets a result's type or shape."""
        layout = sized("operand")
        layout[0] = lib.tenon_dense(type_number(type), *innermost_first(tuple(shape)))
        return self._add(lib.tenon_graph_transient, len(shape), layout)

    def output(self, x: Tensor) -> NDArray[Any]:
        """A new array that each run fills with `x`, as float32 if NumPy lacks its type."""
        self._check(x)
        array = np.zeros(x.shape, DTYPES.get(x.type, "float32"))
        self.op("copy", x, out=self.tensor(array))
        return array

    def op(
        self, name: str, /, *inputs: Tensor | None, out: Tensor | None = None, **given: Parameter
    ) -> Tensor:
        """Any op of <tenon/ops.h>, such as op("rms_norm", x, epsilon=1e-5).

        Keywords are the fields of its parameters. One that is left out is zero, but a factor or a
        stride is 1. A string names one of the header's constants, as in flags="attention_causal".
        """
        number, parameters = constant(f"op_{name}"), parameters_of(name.lower(), given)
        pointers = [self._pointer(it) for it in inputs]
        shapers = inputs[1:] if number == lib.TENON_OP_MATMUL else inputs
        ranks = [it.ndim for it in [out, *shapers] if it is not None]
        rank = ranks[0] if ranks else 0
        return self._add(
            lib.tenon_graph_op, rank, number, parameters, pointers, len(inputs), self._pointer(out)
        )

    def build(
        self, name: str, /, *arguments: Tensor | float | str | Mapping[str, Parameter] | None
    ) -> Tensor:
        """A builder of <tenon/builders.h> that takes tensors, numbers and windows and gives a
        tensor, such as build("top_k", x, 3). Numbers are as in C, so dimension 0 is the innermost.
        A window is a dictionary."""
        function = getattr(lib, f"tenon_{name}", None)
        signature = ffi.typeof(function) if callable(function) else None
        if not signature or (signature.result, *signature.args[:1]) != (_TENSOR, _GRAPH):
            raise ValueError(f"no builder of a tensor is called {name!r}")
        kinds = signature.args[1:]
        if len(arguments) != len(kinds):
            raise TypeError(f"{name} takes {len(kinds)} arguments, not {len(arguments)}")
        ranks = [it.ndim for it in arguments if isinstance(it, Tensor)]
        return self._add(function, max(ranks, default=0), *map(self._argument, kinds, arguments))

    def run(self, *, valid_length: int = 0, threads: int = 0) -> None:
        """Computes every node. The first run also places them on devices, and packs the weights."""
        config = sized("run_config", valid_length=valid_length, threads=threads)
        with self._lock:
            if not self._planned:
                stream = Owned(lib, "stream", self._context.pointer, needs=self._context)
                both = (stream, self._graph)
                plan = Owned(lib, "plan", stream.pointer, self._graph.pointer, needs=both)
                self._planned = stream, plan
            stream, plan = self._planned
            call(lib.tenon_plan_run, plan.pointer, config)
            call(lib.tenon_stream_wait, stream.pointer)

    def _wrap(self, array: NDArray[Any], flags: int) -> Owned:
        low, high = byte_bounds(array) if array.size else (0, 0)
        memory = ffi.cast("void *", low)
        config = sized("buffer_config", flags=flags, bytes=high - low, memory=memory)
        self._watched.append(weakref.ref(_owner(array)))
        return Owned(lib, "buffer", self._context.pointer, config, needs=(self._context, array))

    def _check(self, x: object) -> Tensor:
        if not isinstance(x, Tensor):
            raise TypeError(f"expected a Tensor, not {type(x).__name__}; see Graph.tensor")
        if x.graph is not self:
            raise ValueError("the tensor belongs to another graph")
        return x

    def _pointer(self, x: object) -> Any:
        return ffi.NULL if x is None else self._check(x)._pointer

    def _argument(self, kind: Any, given: object) -> Any:
        if kind is _TENSOR:
            return self._pointer(given)
        if kind is _WINDOW and isinstance(given, Mapping):
            return struct_of("window_params", given)
        if kind.kind != "primitive":
            raise TypeError(f"{given!r} cannot be passed as {kind.cname}")
        return constant(given) if isinstance(given, str) else given

    def _add(self, function: Any, rank: int, *arguments: Any) -> Tensor:
        with self._lock:
            if self._planned:
                raise ValueError("the graph has run, so it cannot grow")
            pointer = function(self._graph.pointer, *arguments)
            call(lib.tenon_graph_status, self._graph.pointer)
        return Tensor(self, pointer, rank)


class Tensor:
    """A value in a graph. Its methods add nodes or views, and compute nothing."""

    __array_ufunc__ = None  # so that NumPy leaves `array + tensor` to this class

    def __init__(self, graph: Graph, pointer: Any, rank: int) -> None:
        self._pointer = pointer
        self._layout = ffi.new("tenon_operand *", lib.tenon_tensor_layout(pointer)[0])
        sizes = list(self._layout.shape)
        rank = max([rank] + [axis + 1 for axis in range(RANK) if sizes[axis] != 1])
        self.graph = graph
        self.type = type_name(self._layout.type)
        self.shape: tuple[int, ...] = tuple(reversed(sizes[:rank]))
        self.ndim = rank

    def __repr__(self) -> str:
        return f"<tenon.Tensor {self.type} {self.shape}>"

    def _derive(self, function: Any, rank: int, *arguments: Any) -> Tensor:
        return self.graph._add(function, rank, self._pointer, *arguments)

    def _dimension(self, axis: int) -> int:
        return self.ndim - 1 - normalize_axis_index(axis, self.ndim)

    def astype(self, type: str) -> Tensor:
        """A dense copy in that type."""
        return self.graph.op("copy", self, out=self.graph.empty(self.shape, type))

    def reshape(self, *sizes: int | Sequence[int]) -> Tensor:
        """A view if it is dense, and else a copy. One size may be -1."""
        shape = np.broadcast_to(0, self.shape).reshape(_flattened(sizes)).shape
        return self._derive(lib.tenon_reshape_any, len(shape), *innermost_first(shape))

    def transpose(self, *axes: int | Sequence[int]) -> Tensor:
        """A view with the axes in that order, or else reversed."""
        listed = _flattened(axes) or range(self.ndim)[::-1]
        order = [self._dimension(it) for it in reversed(listed)]
        if sorted(order) != list(range(self.ndim)):
            raise ValueError(f"{listed} is no order of {self.ndim} axes")
        return self._derive(lib.tenon_permute, self.ndim, *order, *range(self.ndim, RANK))

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def __getitem__(self, index: slice | tuple[slice, ...]) -> Tensor:
        """A view, by slices without steps."""
        view = self
        for axis, part in enumerate(index if isinstance(index, tuple) else [index]):
            dimension = self._dimension(axis)
            if not isinstance(part, slice) or part.step not in (None, 1):
                raise TypeError("a tensor is indexed by slices without steps")
            kept = range(self.shape[axis])[part]
            view = view._derive(lib.tenon_slice, self.ndim, dimension, kept.start, len(kept))
        return view

    def broadcast_to(self, shape: Sequence[int]) -> Tensor:
        """A view, as from NumPy's function."""
        np.broadcast_to(np.broadcast_to(0, self.shape), shape)  # raises unless they agree
        layout = sized("operand")
        layout[0] = self._layout[0]
        for dimension, size in enumerate(innermost_first(tuple(shape))):
            if layout.shape[dimension] != size:
                layout.shape[dimension], layout.strides[dimension] = size, 0
        return self._derive(lib.tenon_graph_view, len(shape), layout, 0)

    def linear(self, weights: Tensor, out: Tensor | None = None) -> Tensor:
        """self @ weights.T, for weights of any type, quantized ones too. The result is f32."""
        return self.graph.op("matmul", weights, self, out=out)

    def __matmul__(self, other: Tensor) -> Tensor:
        if self.graph._check(other).ndim == 1 and self.shape[-1:] == other.shape:
            return self.linear(other).reshape(self.shape[:-1])
        if other.ndim < 2 or self.shape[-1:] != other.shape[-2:-1]:
            raise ValueError(f"cannot multiply {self.shape} by {other.shape}")
        batches = np.broadcast_shapes(self.shape[:-2], other.shape[:-2])
        rows = self.broadcast_to((*batches, *(self.shape[-2:-1] or [1]), self.shape[-1]))
        turned = other._derive(lib.tenon_transpose, other.ndim)
        product = rows.linear(turned._derive(lib.tenon_dense_as, other.ndim, other._layout.type))
        return product.reshape(*batches, other.shape[-1]) if self.ndim == 1 else product

    def sum(self) -> Tensor:
        """Of each row. The last axis stays, with a size of 1."""
        return self.graph.op("sum_rows", self)

    def softmax(self, *, scale: float = 1) -> Tensor:
        """Of each row."""
        return self.graph.op("softmax", self, scale=scale)

    def _combine(self, op: str, first: Tensor | float, second: Tensor | float) -> Tensor:
        graph = self.graph
        a, b = (
            graph.op("fill", out=graph.empty((), self.type), value=float(it))
            if isinstance(it, int | float | np.number)
            else it
            for it in (first, second)
        )
        shape = np.broadcast_shapes(a.shape, graph._check(b).shape)
        return graph.op(op, a.broadcast_to(shape), b)

    def __add__(self, other: Tensor | float) -> Tensor:
        return self._combine("add", self, other)

    def __radd__(self, other: float) -> Tensor:
        return self._combine("add", self, other)

    def __sub__(self, other: Tensor | float) -> Tensor:
        return self._combine("sub", self, other)

    def __rsub__(self, other: float) -> Tensor:
        return self._combine("sub", other, self)

    def __mul__(self, other: Tensor | float) -> Tensor:
        return self._combine("mul", self, other)

    def __rmul__(self, other: float) -> Tensor:
        return self._combine("mul", self, other)

    def __truediv__(self, other: Tensor | float) -> Tensor:
        return self._combine("div", self, other)

    def __rtruediv__(self, other: float) -> Tensor:
        return self._combine("div", other, self)

    def __neg__(self) -> Tensor:
        return self.graph.op("neg", self)
