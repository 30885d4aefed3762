import dataclasses
import functools
import logging
from typing import Any

from ._native import Owned, c_string, ffi, lib, sized, text_of

_LEVELS = {lib.TENON_LOG_ERROR: logging.ERROR, lib.TENON_LOG_WARNING: logging.WARNING,
           lib.TENON_LOG_INFO: logging.INFO}  # fmt: skip


def _log(_user: Any, level: int, message: Any) -> None:
    logging.getLogger("tenon").log(_LEVELS.get(level, logging.DEBUG), "%s", text_of(message))


_log_callback = ffi.callback("void(void *, uint32_t, const char *)", _log)


@dataclasses.dataclass(frozen=True)
class Device:
    name: str
    description: str
    tier: str
    memory_bytes: int


class Context:
    """The plugins, their devices and the threads. Any thread may use it.

    A setting that is left out comes from its environment variable: `backend` from TENON_BACKEND,
    and so on. Messages go to the logger "tenon".
    """

    def __init__(
        self,
        *,
        threads: int = 0,
        backend: str | None = None,
        ops: str | None = None,
        cpu_isa: str | None = None,
        options: str | None = None,
        plugin_path: str | None = None,
        strict: bool | None = None,
    ) -> None:
        given = {"backend": backend, "ops": ops, "cpu_isa": cpu_isa, "options": options,
                 "plugin_path": plugin_path}  # fmt: skip
        texts = {name: c_string(text) for name, text in given.items() if text is not None}
        strictness = 0 if strict is None else 1 if strict else -1
        config = sized(
            "context_config", threads=threads, strict=strictness, log=_log_callback, **texts
        )
        self._context = Owned(lib, "context", config)

    @property
    def threads(self) -> int:
        return int(lib.tenon_context_threads(self._context.pointer))

    @property
    def devices(self) -> list[Device]:
        found = []
        for index in range(lib.tenon_context_device_count(self._context.pointer)):
            report = sized("device_report")
            lib.tenon_context_device(self._context.pointer, index, report)
            name, description, tier = map(text_of, [report.name, report.description, report.tier])
            found.append(Device(name, description, tier, report.memory_bytes))
        return found


@functools.cache
def _default() -> Context:
    return Context()


def context_of(given: Context | None) -> Owned:
    """With None, the one that is shared by all who name none."""
    if not isinstance(given, Context | None):
        raise TypeError(f"context must be a tenon.Context, not {given!r}")
    return (given or _default())._context
