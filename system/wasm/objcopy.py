#!/usr/bin/env python3
"""What static.mk asks of objcopy, which cannot change the symbols of a WebAssembly object.

The layout is that of "WebAssembly Object File Linking", in the tool conventions.
"""

import argparse
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

HEADER_BYTES = 8
LINKING = b"\7linking\2"  # a custom section's name, and its version
SYMBOL_TABLE = 8
DATA, SECTION = 1, 3
WEAK, LOCAL, HIDDEN, UNDEFINED, EXPLICIT_NAME = 1, 2, 4, 0x10, 0x40


def read_number(source: BytesIO) -> int:
    byte = source.read(1)[0]
    return byte if byte < 128 else byte - 128 + 128 * read_number(source)


def number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value // 128)


def sized(content: bytes) -> bytes:
    return number(len(content)) + content


def sections(content: bytes) -> Iterator[tuple[int, bytes]]:
    source = BytesIO(content)
    while kind := source.read(1):
        yield kind[0], source.read(read_number(source))


def change_symbols(table: bytes, old_name: bytes, new_name: bytes) -> bytes:
    source = BytesIO(table)
    count = read_number(source)
    parts = [number(count)]
    for _ in range(count):
        kind, flags = read_number(source), read_number(source)
        is_defined = not flags & UNDEFINED
        if is_defined and flags & HIDDEN:
            flags = flags & ~WEAK | LOCAL
        parts += [number(kind), number(flags)]
        if kind != DATA:
            parts.append(number(read_number(source)))
        if kind == DATA or (kind != SECTION and (is_defined or flags & EXPLICIT_NAME)):
            name = source.read(read_number(source))
            parts.append(sized(new_name if name == old_name else name))
        if kind == DATA and is_defined:
            parts += [number(read_number(source)) for _ in ("segment", "offset", "size")]
    return b"".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--localize-hidden", action="store_true", required=True)
    parser.add_argument("--remove-section", choices=[".group"], help="C makes none here")
    parser.add_argument("--redefine-sym", required=True, metavar="OLD=NEW")
    parser.add_argument("object", type=Path)
    options = parser.parse_args()
    names = options.redefine_sym.encode().split(b"=")

    def change_section(kind: int, content: bytes) -> bytes:
        if kind == 0 and content.startswith(LINKING):
            content = LINKING + b"".join(
                bytes([part]) + sized(change_symbols(own, *names) if part == SYMBOL_TABLE else own)
                for part, own in sections(content[len(LINKING) :])
            )
        return bytes([kind]) + sized(content)

    given = options.object.read_bytes()
    changed = [change_section(*each) for each in sections(given[HEADER_BYTES:])]
    options.object.write_bytes(given[:HEADER_BYTES] + b"".join(changed))


if __name__ == "__main__":
    main()
