#!/usr/bin/env python3
"""Usage: TENON=COMMAND templates.py FOLDER

Holds `tenon prompt` to jinja2 on every .jinja file in the folder, such as llama.cpp's
models/templates. Where jinja2 raises, Tenon must fail too."""

import sys
from pathlib import Path

from jinja_oracle import CONVERSATIONS, TOKENS, by_jinja, by_tenon


def differences(folder: Path) -> tuple[list[str], int]:
    """And the number of prompts that both rendered alike."""
    found, rendered = [], 0
    for path in sorted(folder.glob("*.jinja")):
        source = path.read_text(encoding="utf-8")
        for name, (messages, options) in CONVERSATIONS.items():
            before = by_jinja(source, messages, TOKENS | options)
            got, message = by_tenon(path, messages, TOKENS | options)
            if got == before or got == by_jinja(source, messages, TOKENS | options):  # a clock
                rendered += got is not None
            else:
                found.append(f"{path.name}, {name}: {message.strip() or 'another text'}")
    return found, rendered


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    wrong, right = differences(Path(sys.argv[1]))
    print(*wrong, f"{right} prompts are the same, and {len(wrong)} differ", sep="\n")
    sys.exit(bool(wrong) or not right)
