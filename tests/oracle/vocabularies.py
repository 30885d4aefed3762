#!/usr/bin/env python3
"""Usage: TENON=COMMAND vocabularies.py FOLDER

Holds `tenon tokenize` to each NAME.gguf.out in the folder, such as llama.cpp's models/, which has
the ids that the model's own tokenizer gives for the texts of NAME.gguf.inp."""

import json
import os
import subprocess
import sys
from pathlib import Path

SEPARATOR = b"\n__ggml_vocab_test__\n"


def wrong_texts(model: Path) -> list[bytes]:
    texts = Path(f"{model}.inp").read_bytes().removesuffix(SEPARATOR).split(SEPARATOR)
    lines = Path(f"{model}.out").read_text().splitlines()
    command = [os.environ["TENON"], "tokenize", "-m", model, "-f", "-", "--no-parse-special"]
    return [
        text
        for text, line in zip(texts, lines, strict=True)
        if json.loads(subprocess.check_output(command, input=text)) != [*map(int, line.split())]
    ]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    outs = sorted(Path(sys.argv[1]).glob("*.gguf.out"))
    wrong = {out.stem: wrong_texts(out.with_suffix("")) for out in outs}
    for name, texts in wrong.items():
        print(name, texts or "matches")
    sys.exit(not wrong or any(wrong.values()))
