"""Puts the C libraries, the CPU plugins and the headers' declarations into the wheel."""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import cffi
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Any prefix but /usr gives the libraries a run path from $ORIGIN, which auditwheel follows.
OPTIONS = ["--prefix=/nonexistent", "--disable-cuda", "--disable-vulkan", "--disable-downloads",
           "--disable-line-editing"]  # fmt: skip
SHIPPED = [
    "libtenon.so.1",
    "libtenon-builders.so.1",
    "libtenon-models.so.1",
    "tenon-1/tenon-probe",
    "tenon-1/tenon-cpu-*",
    "tenon-1/tenon-reference.*",
]


def build(root: Path, scratch: Path) -> Path:
    """Works on a copy, since configure refuses a tree that has been configured in place."""
    source = scratch / "source"
    source.mkdir()
    for name in ["configure.ac", "Makefile.am", "static.mk"]:
        shutil.copy(root / name, source)
    built = shutil.ignore_patterns(".*", "*.o", "*.l[ao]")
    for name in ["abi", "clients", "examples", "host", "m4", "plugins", "system", "shaders", "tests"]:
        shutil.copytree(root / name, source / name, ignore=built)
    subprocess.run(["autoreconf", "-i"], cwd=source, check=True)
    flags = f"CFLAGS={os.environ.get('CFLAGS', '-O2')}"
    subprocess.run(["./configure", *OPTIONS, flags], cwd=source, check=True)
    return source


def declarations(include: Path) -> str:
    """The headers as cffi reads C: no includes, macros, attributes or function bodies."""
    seen: set[str] = set()

    def expand(name: str) -> str:
        if name in seen:
            return ""
        seen.add(name)
        text = re.sub(r"(?s)/\*.*?\*/", "", (include / name).read_text())
        return re.sub(r"#include <(tenon/.*)>", lambda found: expand(found[1]), text)

    text = "".join(expand(str(path.relative_to(include))) for path in sorted(include.rglob("*.h")))
    for pattern, replacement in [
        (r"(?s)#ifdef __cplusplus.*?#endif", ""),
        (r"(?m)^#(?!define TENON_\w+ \d+u?$).*", ""),
        (r"(?ms)static inline ([^{]*) \{$.*?^\}", r"\1;"),
        (r"__attribute__\(\(format\(printf, 2, 3\)\)\)", ""),
        (r"TENON_API tenon_plugin_entry_function .*|TENON_API", ""),
    ]:
        text = re.sub(pattern, replacement, text)
    return text


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise ValueError("Tenon has no editable install; leave out -e")
        self.folder = tempfile.TemporaryDirectory(prefix="tenon-wheel-")
        scratch = Path(self.folder.name)
        made = os.environ.get("TENON_BUILD") or build(Path(self.root), scratch)
        staged = scratch / "staged"
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        subprocess.run(["make", "-C", made, jobs, "install", f"DESTDIR={staged}"], check=True)

        libraries = next(staged.rglob(SHIPPED[0])).parent
        for pattern in SHIPPED:
            if not (paths := sorted(libraries.glob(pattern))):
                raise FileNotFoundError(f"the build has no {pattern}")
            for path in paths:
                place = f"tenon/lib/{path.relative_to(libraries)}"
                build_data["force_include"][str(path.resolve())] = place

        ffi = cffi.FFI()
        ffi.cdef(declarations(next(staged.rglob("tenon/tenon.h")).parents[1]))
        ffi.set_source("_declarations", None)
        ffi.emit_python_code(str(scratch / "declarations.py"))
        build_data["force_include"][str(scratch / "declarations.py")] = "tenon/_declarations.py"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + re.sub(r"\W", "_", sysconfig.get_platform())
