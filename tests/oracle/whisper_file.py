"""Writes a Hugging Face Whisper in whisper.cpp's format: python whisper_file.py MODEL FILE"""

import json
import re
import struct
import sys
from pathlib import Path

import numpy as np
from gguf.vocab import bytes_to_unicode
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

MAGIC = 0x67676D6C
F32, F16 = 0, 1
HEADER = [
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
]
RENAMINGS = {
    r"^model\.": "",
    r"\.layers\.": ".blocks.",
    r"self_attn": "attn",
    r"encoder_attn": "cross_attn",
    r"attn_layer_norm": "attn_ln",
    r"final_layer_norm": "mlp_ln",
    r"encoder\.layer_norm": "encoder.ln_post",
    r"layer_norm": "ln",
    r"q_proj": "query",
    r"k_proj": "key",
    r"v_proj": "value",
    r"out_proj": "out",
    r"fc1": "mlp.0",
    r"fc2": "mlp.2",
    r"embed_positions\.weight": "positional_embedding",
    r"embed_tokens": "token_embedding",
}


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def tensor_record(name: str, values: np.ndarray) -> bytes:
    for pattern, replacement in RENAMINGS.items():
        name = re.sub(pattern, replacement, name)
    is_half = values.ndim > 1 and name.endswith(".weight")
    if re.search(r"conv\d\.bias", name):
        values = values[:, None]
    head = integers(values.ndim, len(name), F16 if is_half else F32, *values.shape[::-1])
    return head + name.encode() + values.astype("<f2" if is_half else "<f4").tobytes()


def write_whisper(model: str, path: Path) -> None:
    names = ["config.json", "preprocessor_config.json", "vocab.json"]
    folder = Path(snapshot_download(model, allow_patterns=[*names, "model.safetensors"]))
    config, features, vocabulary = (json.loads((folder / name).read_bytes()) for name in names)
    filters = np.array(features["mel_filters"], "<f4")
    byte_of = {letter: byte for byte, letter in bytes_to_unicode().items()}
    with path.open("wb") as file:
        file.write(integers(MAGIC, *(config[key] for key in HEADER), F16))
        file.write(integers(*filters.shape) + filters.tobytes() + integers(len(vocabulary)))
        for token in sorted(vocabulary, key=vocabulary.get):
            file.write(integers(len(token)) + bytes(byte_of[letter] for letter in token))
        for name, values in load_file(folder / "model.safetensors").items():
            file.write(tensor_record(name, values))


if __name__ == "__main__":
    write_whisper(sys.argv[1], Path(sys.argv[2]))
