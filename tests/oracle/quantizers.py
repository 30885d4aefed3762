#!/usr/bin/env python3
"""Usage: TENON=COMMAND quantizers.py MODEL.gguf TEXT [TYPE...]

Quantizes the model with Tenon and with the llama-quantize on PATH, and scores both files with
`tenon perplexity`. It fails if Tenon's is larger, or has over 1.02 times the perplexity."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TYPES = ["q2_K", "q3_K_S", "q3_K_M", "q3_K_L", "q4_0", "q4_1", "q4_K_S", "q4_K_M", "iq4_nl"]
TYPES += ["iq4_xs", "q5_0", "q5_1", "q5_K_S", "q5_K_M", "q6_K", "q8_0"]


def output_of(*command) -> str:
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def is_as_good(model: str, text: str, weight_type: str) -> bool:
    tenon, sizes, scores = os.environ["TENON"], [], []
    for program in ([tenon, "quantize"], ["llama-quantize"]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "quantized.gguf"
            output_of(*program, model, path, weight_type)
            sizes.append(path.stat().st_size)
            score = output_of(tenon, "perplexity", "-m", path, "-f", text, "--json")
            scores.append(json.loads(score)["perplexity"])
    ratio = scores[0] / scores[1]
    print(weight_type, *sizes, *(f"{x:.3f}" for x in (*scores, ratio)), sep="\t", flush=True)
    return sizes[0] <= sizes[1] and ratio <= 1.02


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    verdicts = [is_as_good(sys.argv[1], sys.argv[2], name) for name in sys.argv[3:] or TYPES]
    sys.exit(not all(verdicts))
