"""compare.py fails on each kind of break, and passes each kind of growth."""

import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RELEASE = HERE / "1.0"

# A header, a piece of it, what replaces that piece, and what the report must name.
BREAKS = {
    "inserted field": ("plugin.h", "    void *queue; ", "    void *extra; void *queue; ", "extra"),
    "field in a hole": ("node.h", "    /* From the", "    uint32_t extra; /* From the", "extra"),
    "field in the tail padding": (
        "node.h",
        "} tenon_node;",
        "uint32_t extra; } tenon_node;",
        "extra",
    ),
    "removed field": ("ops.h", "    uint32_t window;", "", "window"),
    "renamed field": ("ops.h", "float slope;", "float incline;", "incline"),
    "retyped field": ("ops.h", "float slope;", "uint32_t slope;", "slope"),
    "retyped beside growth": ("ops.h", "float slope;", "int32_t slope; float extra;", "slope"),
    "changed callback": ("plugin_segment.h", "void *prepared);", "int prepared);", "release"),
    "changed function": ("plan.h", "uint32_t index,", "uint64_t index,", "tenon_plan_step"),
    "removed builder": ("builders_training.h", "tenon_sgd_step(", "tenon_sgd(", "tenon_sgd_step"),
    "renumbered op": ("ops.h", "TENON_OP_SUB = 33", "TENON_OP_SUB = 36", "TENON_OP_SUB"),
    "op named like a limit": ("ops.h", "MAX_ROWS = 129", "MAX_ROWS = 131", "TENON_OP_MAX_ROWS"),
    "more inputs": ("node.h", "MAX_INPUTS 8", "MAX_INPUTS 9", "TENON_MAX_INPUTS"),
    "removed status": ("base.h", "TENON_NO_MEMORY = 3,", "", "TENON_NO_MEMORY"),
    "renamed table": ("plugin_memory.h", '"tenon.memory"', '"tenon.mem"', "MEMORY_is_tenon_memory"),
    "resized block": ("types.h", '{32, 18, "q4_0"}', '{32, 20, "q4_0"}', "type_2_is_32_18_q4_0"),
    "renamed macro": ("base.h", "TENON_ABI_MINOR_OF", "TENON_MINOR_OF", "TENON_ABI_MINOR_OF"),
    "renamed helper": ("base.h", "tenon_error_format", "tenon_format", "tenon_error_format"),
    "dropped include": ("tenon.h", "#include <tenon/builders.h>", "", "includes_tenon_builders_h"),
    "renumbered type": ("types.h", "TQ2_0 = 35", "TQ2_0 = 36", "TENON_TYPE_TQ2_0"),
    "changed macro": ("ops.h", "TENON_OP_LIMIT 256u", "TENON_OP_LIMIT 512u", "TENON_OP_LIMIT"),
    "lowered limit": ("models/model.h", "LAYERS 1024u", "LAYERS 512u", "TENON_MODEL_MAX_LAYERS"),
}
GROWTH = {
    "field": ("node.h", "} tenon_node;", "uint64_t extra; } tenon_node;"),
    "table entry": ("plugin.h", "} tenon_plugin;", "void (*extra)(void); } tenon_plugin;"),
    "op": ("ops.h", "TENON_OP_DIV = 35,", "TENON_OP_DIV = 35, TENON_OP_POW = 36,"),
    "function": ("plan.h", "#endif", "TENON_API void tenon_extra(void);\n#endif"),
    "other default": ("models/model.h", "DEFAULT_BATCH 512u", "DEFAULT_BATCH 256u"),
    "raised limit": ("models/model.h", "LAYERS 1024u", "LAYERS 2048u"),
}


def compare(*arguments):
    command = [HERE / "compare.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def compare_edited(folder, header, old, new, *options, minor=1):
    shutil.copytree(RELEASE / "tenon", folder / "tenon")
    replace(folder / "tenon/base.h", "TENON_ABI_MINOR 0u", f"TENON_ABI_MINOR {minor}u")
    replace(folder / "tenon" / header, old, new)
    return compare(RELEASE, folder, *options)


def assert_broken(result, name):
    assert result.returncode == 1
    assert result.stderr.startswith("this breaks")
    assert name in result.stdout


@pytest.mark.parametrize("edit", BREAKS.values(), ids=BREAKS)
def test_break_is_named(tmp_path, edit):
    assert_broken(compare_edited(tmp_path, *edit[:3]), edit[3])


@pytest.mark.parametrize("edit", GROWTH.values(), ids=GROWTH)
def test_growth_passes(tmp_path, edit):
    result = compare_edited(tmp_path, *edit)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("kind", ["field", "op", "function"])
def test_growth_needs_a_new_minor_version(tmp_path, kind):
    assert_broken(compare_edited(tmp_path, *GROWTH[kind], minor=0), "TENON_ABI_MINOR must rise")


def test_padding_that_only_32_bits_have(tmp_path):
    edit = ("buffer.h", "} tenon_buffer_config;", "void *extra; } tenon_buffer_config;")
    assert compare_edited(tmp_path / "64", *edit).returncode == 0
    assert_broken(compare_edited(tmp_path / "32", *edit, "--cc=arm-linux-gnueabihf-gcc"), "extra")


def build_library(folder, versions):
    (folder / "map").write_text(versions)
    command = ["gcc", "-shared", "-xc", "-", "-Wl,--version-script=map", "-o", "libsome.so"]
    subprocess.run(command, input=b"void old(void) {} void new(void) {}", cwd=folder, check=True)
    return folder / "libsome.so"


@pytest.mark.parametrize(
    ("versions", "blamed"),
    [
        ("A { global: old; local: *; }; B { global: new; } A;", None),
        ("A { global: old; new; local: *; };", "new is new"),
        ("B { global: old; local: *; };", "old@@A"),
        ("B { global: new; local: *; };", "old@@A"),
    ],
)
def test_exports(tmp_path, versions, blamed):
    released = build_library(tmp_path, "A { global: old; local: *; };")
    assert compare(tmp_path, RELEASE, released, "--record").returncode == 0
    result = compare(tmp_path, RELEASE, build_library(tmp_path, versions))
    if blamed:
        assert_broken(result, blamed)
    else:
        assert result.returncode == 0, result.stdout + result.stderr
