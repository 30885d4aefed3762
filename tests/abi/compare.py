#!/usr/bin/env python3
"""Compares today's interface with a released one's, and fails unless it has only grown.

abidiff sees only what an exported symbol reaches, which leaves out the plugin tables, the ops'
parameters and every number. So the headers are compiled into a library that has a variable for each
of these. What a minor version may add is cut from its description, and the rest must be identical.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ABIDW = ["abidw", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs", "--no-elf-needed",
         "--no-parameter-names", "--short-locs", "--type-id-style", "hash"]  # fmt: skip
MAY_RISE = re.compile(r"TENON_(ABI_MINOR|ABI_VERSION|TYPE_LIMIT|[A-Z]+(?<!OP)_MAX_\w+)_number")
MAY_CHANGE = re.compile(r"TENON_DEFAULT_\w+_number")


def other_facts(header, text):
    """What no type or constant shows, as variables: each is named for a fact that must stay."""
    facts = [f"{header} includes {name}" for name in re.findall(r"#include <(.*)>", text)]
    facts += [f"{header} has {name}" for name in re.findall(r"#define (\w+)", text)]
    facts += [f"{name} is {value}" for name, value in re.findall(r'#define (\w+) "(.*)"', text)]
    rows = enumerate(re.findall(r'\{(\d+), (\d+), "(\w*)"\}', text))
    facts += [f"type {number} is {' '.join(row)}" for number, row in rows if row[2]]
    return {"char " + re.sub(r"\W", "_", fact) + ";" for fact in facts}


def interface_source(include):
    headers = sorted(path.relative_to(include) for path in include.glob("tenon/**/*.h"))
    texts = [re.sub(r"(?s)/\*.*?\*/", "", (include / header).read_text()) for header in headers]
    text = "".join(texts)
    structs = re.findall(r"struct (tenon_\w+) \{", text)
    functions = re.findall(r"(?:\nTENON_API|static inline)[^(;]*\b(tenon_\w+)[(;]", text)
    numbers = re.findall(r"\b(TENON_\w+) = ", text)
    numbers += re.findall(r"^#define (TENON_\w+) \(?(?:-?\d|TENON_)", text, flags=re.MULTILINE)
    return "\n".join(
        [f"#include <{header}>" for header in headers]
        + [f"{name} *{name}_struct;" for name in structs]
        + [f"__typeof__({name}) *{name}_pointer;" for name in functions]
        # An enum each, since abidiff overlooks an enumerator that has another's value.
        + [f"enum {name}_type {{ {name}_number = {name} }} {name}_value;" for name in numbers]
        + sorted(set().union(*map(other_facts, headers, texts)))
    )


def describe(library):
    return ElementTree.fromstring(subprocess.check_output([*ABIDW, library]))


def describe_headers(include, compiler, scratch):
    (scratch / "interface.c").write_text(interface_source(include))
    command = [compiler, "-g", "-shared", "-fPIC", "-I", include.resolve(), "interface.c"]
    subprocess.run([*command, "-o", "interface.so"], cwd=scratch, check=True)
    return describe(scratch / "interface.so")


def describe_exports(library, scratch):
    """Symbols, their versions and the SONAME, whether or not the library was built with -g."""
    subprocess.run(["strip", library, "-o", scratch / "stripped.so"], check=True)
    return describe(scratch / "stripped.so")


def cut_additions(today, released):
    sizes = {it.get("name"): it.get("size-in-bits") for it in released.iter("class-decl")}
    for struct in today.iter("class-decl"):
        size = sizes.get(struct.get("name"))
        if size and struct.get("size-in-bits"):
            # A field in the old tail padding stays, and fails: `size` could not tell of it.
            for member in struct.findall("data-member"):
                if int(member.get("layout-offset-in-bits")) >= int(size):
                    struct.remove(member)
                    struct.set("size-in-bits", size)
    values = {it.get("name"): it.get("value") for it in released.iter("enumerator")}
    for number in today.iter("enumerator"):
        name, value = number.get("name"), number.get("value")
        if MAY_RISE.fullmatch(name):
            number.set("value", min(value, values.get(name, value), key=int))
        elif MAY_CHANGE.fullmatch(name):
            number.set("value", values.get(name, value))


def write(description, path):
    """In abidw's own quotes, by which abidiff knows the format."""
    text = ElementTree.tostring(description, encoding="unicode")
    path.write_text(text.replace('"', "'") + "\n")


def added_to_released_versions(today, released):
    """A program that needs such a symbol would start on the old library, and die at the call."""
    old = {it.get("name"): it.get("version") for it in released.iter("elf-symbol")}
    return [
        it.get("name")
        for it in today.iter("elf-symbol")
        if it.get("name") not in old and it.get("version") and it.get("version") in old.values()
    ]


def grew_within_a_version(today, released):
    """The host goes by the minor version in what it offers a plugin."""

    def minor(description):
        number = description.find(".//enumerator[@name='TENON_ABI_MINOR_number']")
        return None if number is None else number.get("value")

    def size(description):
        return len(list(description.iter("var-decl")))

    return minor(today) and minor(today) == minor(released) and size(today) > size(released)


def has_only_grown(today, released, scratch):
    faults = [
        f"{name} is new, so it needs a new symbol version"
        for name in added_to_released_versions(today, released)
    ]
    if grew_within_a_version(today, released):
        faults.append("the headers have grown, so TENON_ABI_MINOR must rise")
    print(*faults, sep="\n", end="\n" if faults else "", flush=True)
    cut_additions(today, released)
    files = [scratch / "released.abi", scratch / "today.abi"]
    write(released, files[0])
    write(today, files[1])
    status = subprocess.run(["abidiff", "--harmless", "--no-added-syms", *files], check=False)
    return status.returncode == 0 and not faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="its folder, such as tests/abi/1.0")
    parser.add_argument("include", type=Path, help="the folder that holds today's tenon/")
    parser.add_argument("libraries", type=Path, nargs="*", help="libtenon.so and the like")
    parser.add_argument("--cc", help="a cross compiler: compare with the release's headers instead")
    parser.add_argument("--record", action="store_true", help="write the release's baseline")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        today = {"interface": describe_headers(arguments.include, arguments.cc or "gcc", scratch)}
        today |= {it.stem: describe_exports(it, scratch) for it in arguments.libraries}
        broken = []
        for name, description in today.items():
            baseline = arguments.release / f"{name}.abi"
            if arguments.record:
                write(description, baseline)
                continue
            if name != "interface" and not baseline.exists():
                print(f"{name} is newer than {arguments.release}")
                continue
            if arguments.cc:
                released = describe_headers(arguments.release, arguments.cc, scratch)
            else:
                released = ElementTree.parse(baseline).getroot()
            if not has_only_grown(description, released, scratch):
                broken.append(name)
    if broken:
        sys.exit(f"this breaks {arguments.release}: {', '.join(broken)}")


if __name__ == "__main__":
    main()
