"""The C libraries, and their conventions: sized structs, statuses and owned objects."""

import importlib
import os
import weakref
from pathlib import Path
from typing import Any

ffi: Any = importlib.import_module("._declarations", __package__).ffi


def _open(name: str) -> Any:
    return ffi.dlopen(str(Path(__file__).with_name("lib") / f"{name}.so.1"))


# The other two find the host by its SONAME, so it is opened first. Its functions are looked up
# through them, in case the process has another copy of it already.
_host = _open("libtenon")
lib = _open("libtenon-builders")
models = _open("libtenon-models")

_STATUSES = ["invalid", "unsupported", "no_memory", "not_found", "io_failed", "bad_file",
             "out_of_range", "cancelled", "device_failed", "not_finite"]  # fmt: skip


class TenonError(Exception):
    """A failure in the C library. `status` is its name, such as "not_found" or "bad_file"."""

    def __init__(self, message: str, status: str = "invalid") -> None:
        super().__init__(message)
        self.status = status


def text_of(pointer: Any) -> str:
    data: bytes = ffi.string(pointer)
    return data.decode(errors="backslashreplace")


def version() -> str:
    return text_of(lib.tenon_version())


def c_string(text: str | os.PathLike[str]) -> Any:
    """The result owns the bytes, so keep it as long as any struct points to them."""
    data = os.fsencode(text)
    if b"\0" in data:
        raise ValueError(f"{text!r} holds a zero byte")
    return ffi.new("char[]", data)


def sized(struct: str, /, **fields: Any) -> Any:
    """A pointer to a new tenon_STRUCT."""
    made = ffi.new(f"tenon_{struct} *")
    for name, value in fields.items():
        try:
            setattr(made, name, value)
        except (TypeError, OverflowError, IndexError) as cause:
            kind = TypeError if isinstance(cause, TypeError) else ValueError
            raise kind(f"{name} cannot be {value!r}: {cause}") from None
    made.size = ffi.sizeof(f"tenon_{struct}")
    return made


def call(function: Any, *arguments: Any) -> None:
    """Calls one whose last parameter is the error."""
    error = sized("error")
    if status := function(*arguments, error):
        names = {getattr(lib, f"TENON_{name.upper()}"): name for name in _STATUSES}
        raise TenonError(text_of(error.message), names.get(status, str(status)))


class Owned:
    """An object from tenon_KIND_create. What it `needs` is destroyed after it."""

    def __init__(self, library: Any, kind: str, *arguments: Any, needs: object = None) -> None:
        create, destroy = ("open", "close") if kind == "gguf" else ("create", "destroy")
        made = ffi.new(f"tenon_{kind} **")
        call(getattr(library, f"tenon_{kind}_{create}"), *arguments, made)
        self._pointer = made[0]
        release = getattr(library, f"tenon_{kind}_{destroy}")
        self._finalizer = weakref.finalize(self, lambda it, _: release(it), made[0], needs)
        self._finalizer.atexit = False  # another thread may still be using it

    @property
    def pointer(self) -> Any:
        if not self._finalizer.alive:  # a cycle's __del__ methods run after its finalizers
            raise ReferenceError("the garbage collector has already destroyed this object")
        return self._pointer
