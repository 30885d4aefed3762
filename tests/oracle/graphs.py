"""Runs ops and builders on the reference plugin, over NumPy arrays.

Array shapes are NumPy's, outermost first, and results have four dimensions; numbers that go to a
builder stay as in C. Enums, parameter structs and builders' signatures are read from the headers.

    got = graphs.op("scale", x, params=params("scale", scale=2))
    got = graphs.build("top_k", stored(x, "bf16"), 3)
    with graphs.graph() as g:
        total = g.build("sum", g.op("sqr", x))
        [got] = g.run(total)
"""

import contextlib
import ctypes
import dataclasses
import functools
import os
import re
from pathlib import Path

import gguf
import numpy as np

ABI = Path(__file__).parents[2] / "abi"
FLOATS = ["f32", "f16", "bf16"]
PLAIN = {"f32": "<f4", "f16": "<f2", "i8": "i1", "i16": "<i2", "i32": "<i4", "i64": "<i8"}
# Half a unit in the last place, relative to the value.
ROUNDING = {"f32": 2.0**-24, "f16": 2.0**-11, "bf16": 2.0**-8}

HEADERS = "".join(path.read_text() for path in sorted(ABI.glob("tenon/*.h")))
HEADERS = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.DOTALL)
ENUMS = {name: int(value) for name, value in re.findall(r"TENON_(\w+) = (\d+)", HEADERS)}
TYPES = {name[5:].lower(): number for name, number in ENUMS.items() if name.startswith("TYPE_")}
TYPE_NAMES = {number: name for name, number in TYPES.items()}
NOT_IN_GGUF = ["q8_1", "q8_k", "q1_0", "q2_0", "f8_e4m3"]  # test_formats.py holds them to ggml
QUANTIZED = [name for name in TYPES if name not in [*PLAIN, "bf16", *NOT_IN_GGUF]]
BUILDERS = {
    name: (result, [parameter.strip() for parameter in rest.split(",")[1:]])
    for result, name, rest in re.findall(
        r"static inline (\w+\s\*?)\s*tenon_(\w+)\(\s*(tenon_graph \*graph[^)]*)\)", HEADERS
    )
}
SCALARS = {
    "char": ctypes.c_char,
    "float": ctypes.c_float,
    "int": ctypes.c_int,
    "int32_t": ctypes.c_int32,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
}

COVERED = set()


def covers(*ops):
    """Marks a test in a test_ops_*.py file as the oracle of these ops; every op needs one."""
    COVERED.update(ops)
    return lambda test: test


def field(declaration):
    """The name and the ctypes type of a C declaration."""
    if pointer := re.search(r"\*\s*(\w+)(\)|$)", declaration):
        is_text = declaration.startswith("const char *")
        return pointer[1], ctypes.c_char_p if is_text else ctypes.c_void_p
    kind, name, length = re.fullmatch(r"(?:const )?(\w+) (\w+)(?:\[(\w+)\])?", declaration).groups()
    kind = SCALARS.get(kind) or struct_type(kind.removeprefix("tenon_"))
    lengths = {"TENON_RANK": 4, "TENON_ROPE_SECTIONS": ENUMS["ROPE_SECTIONS"]}
    return name, kind * int(lengths.get(length, length)) if length else kind


@functools.cache
def struct_type(name):
    body = re.search(rf"struct tenon_{name} {{(.*?)}}", HEADERS, flags=re.DOTALL)[1]
    fields = [field(line.strip()) for line in body.split(";")[:-1]]
    return type(name, (ctypes.Structure,), {"_fields_": fields})


def sized(struct, /, **fields):
    """A tenon_STRUCT with its size set. An array field takes a tuple."""
    kind = struct_type(struct)
    assert fields.keys() <= dict(kind._fields_).keys(), f"tenon_{struct} lacks one of {fields}"
    return kind(size=ctypes.sizeof(kind), **fields)


def params(op, /, **fields):
    """A tenon_OP_params."""
    return sized(f"{op}_params", **fields)


@dataclasses.dataclass
class Stored:
    """An array as a tensor holds it: `data` is of bytes if NumPy lacks the type."""

    type: str
    data: np.ndarray

    @property
    def values(self):
        """Integers as they are, and other types as gguf decodes them, in float64."""
        if self.type in PLAIN:
            return self.data.astype(np.float64 if self.type in FLOATS else self.data.dtype)
        if self.data.size == 0:
            return np.zeros(self.shape)
        data = np.ascontiguousarray(self.data)
        return gguf.dequantize(data, gguf.GGMLQuantizationType(TYPES[self.type])).astype(np.float64)

    @property
    def shape(self):
        if self.type in PLAIN:
            return self.data.shape
        length, size = gguf.GGML_QUANT_SIZES[TYPES[self.type]]
        return (*self.data.shape[:-1], self.data.shape[-1] // size * length)


def stored(values, kind="f32"):
    """`values` rounded to a type that NumPy has or gguf encodes."""
    with np.errstate(over="ignore"):
        values = np.asarray(values).astype(PLAIN.get(kind, np.float32), order="C")
    if kind in PLAIN:
        return Stored(kind, values)
    length, size = gguf.GGML_QUANT_SIZES[TYPES[kind]]
    if values.size == 0:
        shape = (*values.shape[:-1], values.shape[-1] // length * size)
        return Stored(kind, np.zeros(shape, np.uint8))
    return Stored(kind, gguf.quantize(values, gguf.GGMLQuantizationType(TYPES[kind])))


def noise(shape, kind="f32", seed=0, scale=1.0):
    """Seeded normal values."""
    return stored(np.random.default_rng([seed, *shape]).standard_normal(shape) * scale, kind)


def random_blocks(shape, kind):
    """Seeded random bytes of a quantized type, in blocks whose values are finite and moderate."""
    length, size = gguf.GGML_QUANT_SIZES[TYPES[kind]]
    count = np.prod(shape) // length
    blocks = np.random.default_rng(shape).integers(0, 256, (8 * count + 64, size), np.uint8)
    with np.errstate(all="ignore"):
        moderate = np.abs(Stored(kind, blocks).values).max(1) < 1e4
    return Stored(kind, blocks[moderate][:count].reshape(*shape[:-1], -1))


def assert_close(got, wanted, roundings=1, absolute=0.0):
    """`got` is `wanted` to within that many roundings to f32, and one to its own type."""
    wanted = np.asarray(wanted)
    wanted = wanted.reshape((1,) * (4 - wanted.ndim) + wanted.shape)
    assert got.shape == wanted.shape
    relative = roundings * ROUNDING["f32"] + (got.type != "f32") * ROUNDING[got.type]
    subnormal = {"f32": 2.0**-149, "f16": 2.0**-25, "bf16": 2.0**-133}[got.type]
    rounded = stored(wanted, got.type).values
    wanted = np.where(np.isinf(rounded), rounded, wanted)
    np.testing.assert_allclose(got.values, wanted, 1.0001 * relative, absolute + subnormal)


class TenonError(Exception):
    """A status other than TENON_OK, with its message."""


class Graphs:
    """A context that has only the reference, from the build that $TENON is in."""

    def __init__(self):
        build = Path(os.environ["TENON"]).parent
        self.library = ctypes.CDLL(str(build / "host/.libs/libtenon.so"))
        self.builders = ctypes.CDLL(str(build / "clients/builders/.libs/libtenon-builders.so"))
        for name in ["graph_tensor", "graph_transient", "graph_op"]:
            getattr(self.library, f"tenon_{name}").restype = Tensor
        self.library.tenon_tensor_layout.restype = ctypes.POINTER(struct_type("operand"))
        self.library.tenon_op_name.restype = ctypes.c_char_p
        config = sized("context_config", backend=b"reference", ops=b"", threads=2)
        self.context = self.create("context", ctypes.byref(config))
        self.stream = self.create("stream", self.context)

    def close(self):
        self.library.tenon_stream_destroy(self.stream)
        self.library.tenon_context_destroy(self.context)

    def call(self, name, *arguments):
        error = sized("error")
        if getattr(self.library, f"tenon_{name}")(*arguments, ctypes.byref(error)):
            raise TenonError(error.message.decode())

    def create(self, kind, *arguments):
        handle = ctypes.c_void_p()
        self.call(f"{kind}_create", *arguments, ctypes.byref(handle))
        return handle

    @contextlib.contextmanager
    def graph(self, scattered=False):
        graph = Graph(self, scattered)
        try:
            yield graph
        finally:
            self.library.tenon_graph_destroy(graph.handle)

    def op(self, name, *inputs, params=None, destination=None, valid_length=0):
        """The result of one node. A destination is an array, which is not changed."""
        return self.in_both_layouts(
            lambda graph: graph.op(name, *inputs, params=params, destination=destination),
            valid_length,
        )

    def build(self, name, *arguments):
        """The result of the builder tenon_NAME."""
        return self.in_both_layouts(lambda graph: graph.build(name, *arguments))

    def in_both_layouts(self, add_nodes, valid_length=0):
        """Checks that scattered tensors give the same bits as dense ones."""
        results = []
        for scattered in [False, True]:
            with self.graph(scattered) as graph:
                results += graph.run(add_nodes(graph), valid_length=valid_length)
        assert results[0].data.tobytes() == results[1].data.tobytes(), "strides change the result"
        return results[0]


class Tensor(ctypes.c_void_p):
    """A tenon_tensor *."""


class Graph:
    """Where a method wants a tensor it also takes a Stored, an array, or None for null.
    If `scattered`, these are laid out outermost first, with gaps, at an odd offset."""

    def __init__(self, graphs, scattered):
        self.scattered = scattered
        self.graphs = graphs
        self.library = graphs.library
        self.handle = graphs.create("graph", graphs.context)
        self.memory = []

    def tensor(self, x):
        """A lasting tensor that starts as a copy of `x`."""
        if x is None or isinstance(x, Tensor):
            return x or Tensor()
        if not isinstance(x, Stored):
            names = {np.dtype(dtype): name for name, dtype in PLAIN.items()}
            x = stored(x, names.get(np.asarray(x).dtype, "f32"))
        length, size = gguf.GGML_QUANT_SIZES[TYPES[x.type]]
        shape = (1, 1, 1, 1, *x.shape)[-4:]
        blocks = x.data.copy(order="C").reshape(-1).view(np.uint8)
        blocks = blocks.reshape(*shape[:3], shape[3] // length, size)
        if not self.scattered or blocks.size == 0:
            return self.wrap(x.type, blocks, blocks)
        # The blocks of a quantized row stay together.
        order = (3, 2, 1, 0, 4) if length == 1 else (2, 1, 0, 3, 4)
        first, second, third, *rest = blocks.transpose(order).shape
        memory = np.full((first + 1, second, 2 * third, *rest), 0xFF, np.uint8)
        view = memory[1:, :, 1::2].transpose(order)
        view[...] = blocks
        return self.wrap(x.type, view, memory)

    def wrap(self, kind, blocks, memory):
        """`blocks` lies in `memory`, and has the bytes of a block as its fifth dimension."""
        length, size = gguf.GGML_QUANT_SIZES[TYPES[kind]]
        shape = (blocks.shape[3] * length, *blocks.shape[2::-1])
        strides = blocks.strides[3::-1] if blocks.size else (size, 0, 0, 0)
        layout = sized("operand", type=TYPES[kind], shape=shape, strides=strides)
        self.memory.append(memory)
        config = sized("buffer_config", bytes=memory.nbytes, memory=memory.ctypes.data)
        buffer = self.graphs.create("buffer", self.graphs.context, ctypes.byref(config))
        start = ctypes.c_uint64(blocks.ctypes.data - memory.ctypes.data)
        tensor = self.library.tenon_graph_tensor(self.handle, ctypes.byref(layout), buffer, start)
        self.library.tenon_buffer_destroy(buffer)
        return tensor

    def op(self, name, *inputs, params=None, destination=None):
        tensors = (Tensor * len(inputs))(*map(self.tensor, inputs))
        number = ENUMS[f"OP_{name.upper()}"]
        params = params and ctypes.byref(params)
        destination = self.tensor(destination)
        return self.library.tenon_graph_op(
            self.handle, number, params, tensors, len(inputs), destination
        )

    def build(self, name, *arguments):
        """Calls tenon_NAME(graph, ...). A pointer to numbers takes a sequence; one to a struct, the
        struct; and a tenon_tensor **, a Tensor() to fill."""
        result, declarations = BUILDERS[name]
        kinds, values = [], []
        for declaration, argument in zip(declarations, arguments, strict=True):
            kind = ctypes.c_void_p if "[" in declaration else field(declaration)[1]
            if re.match(r"(const )?tenon_tensor \*\w", declaration):
                argument = self.tensor(argument)
            elif isinstance(argument, tuple | list):
                number = SCALARS[declaration.removeprefix("const ").split()[0]]
                argument = (number * len(argument))(*argument)
            elif kind is ctypes.c_void_p and argument is not None:
                argument = ctypes.byref(argument)
            kinds.append(kind)
            values.append(argument)
        returned = Tensor if "*" in result else struct_type(result.strip().removeprefix("tenon_"))
        symbol = (f"tenon_{name}", self.graphs.builders)
        return ctypes.CFUNCTYPE(returned, ctypes.c_void_p, *kinds)(symbol)(self.handle, *values)

    def run(self, *results, valid_length=0):
        """Runs the graph, once, and gives a Stored for each of the tensors."""
        self.graphs.call("graph_status", self.handle)
        outputs = []
        for result in results:
            result = result if isinstance(result, Tensor) else Tensor(result)
            layout = self.library.tenon_tensor_layout(result).contents
            kind = TYPE_NAMES[layout.type]
            length, size = gguf.GGML_QUANT_SIZES[layout.type]
            rows, count = layout.shape[:0:-1], layout.shape[0] // length
            poison = np.full((*rows, count, size), 0xFF, np.uint8)
            self.op("copy", result, destination=self.wrap(kind, poison, poison))
            data = poison.reshape(*rows, count * size)
            outputs.append(Stored(kind, data.view(PLAIN.get(kind, np.uint8))))
        plan = self.graphs.create("plan", self.graphs.stream, self.handle)
        try:
            config = sized("run_config", valid_length=valid_length)
            self.graphs.call("plan_run", plan, ctypes.byref(config))
            self.graphs.call("stream_wait", self.graphs.stream)
        finally:
            self.library.tenon_plan_destroy(plan)
        return outputs
