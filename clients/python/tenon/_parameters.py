"""Ops by name, and their parameter structs from keywords."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from ._native import ffi, lib, sized

Parameter: TypeAlias = float | str | Sequence[int]

# Every other op has a struct of its own name, or none.
_SHARED = {
    "attention": "paged_attention attention_back_q attention_back_k attention_back_v",
    "index": "get_rows matmul_id",
    "norm": "rms_norm l2_norm",
    "recurrence": "ssm_scan gated_delta",
    "window": "im2col im2col_back conv_2d conv_transpose_2d max_pool mean_pool",
}
_STRUCTS = {op: struct for struct, ops in _SHARED.items() for op in ops.split()}

# Where a zero would be taken, and would mean something that nobody wants.
_DEFAULTS: dict[str, dict[str, Parameter]] = {
    "rope_params": {"frequency_scale": 1, "magnitude": 1},
    "scale_params": {"scale": 1},
    "softmax_params": {"scale": 1},
    "window_params": {"stride": (1, 1), "dilation": (1, 1)},
}
_REQUIRED = {
    "argsort_params": {"count"},
    "attention_params": {"scale"},
    "clamp_params": {"low", "high"},
    "rope_params": {"dimensions", "base"},
}


def constant(name: str) -> int:
    """TENON_NAME from the headers. Several may be joined by "|"."""
    try:
        numbers = [getattr(lib, f"TENON_{part.strip().upper()}") for part in name.split("|")]
    except AttributeError:
        raise ValueError(f"the headers have no TENON_{name.upper()}") from None
    return int(functools.reduce(operator.or_, numbers))


def struct_of(struct: str, given: Mapping[str, Parameter]) -> Any:
    known = [name for name, _ in ffi.typeof(f"tenon_{struct}").fields[1:]]
    if unknown := sorted(given.keys() - known):
        raise TypeError(f"tenon_{struct} has no {unknown[0]}, only {', '.join(known)}")
    if missing := sorted(_REQUIRED.get(struct, set()) - given.keys()):
        raise TypeError(f"tenon_{struct} needs {' and '.join(missing)}")
    given = {**_DEFAULTS.get(struct, {}), **given}
    numbers = {key: constant(it) if isinstance(it, str) else it for key, it in given.items()}
    return sized(struct, **numbers)


def parameters_of(op: str, given: Mapping[str, Parameter]) -> Any:
    struct = f"{_STRUCTS.get(op, op)}_params"
    if f"tenon_{struct}" in ffi.list_types()[0]:
        return struct_of(struct, given)
    if given:
        raise TypeError(f"{op} has no parameters")
    return ffi.NULL
