"""The tokenizer of libtenon-models, through ctypes, and a model to convert a tokenizer with."""

import ctypes
import json
import os
from ctypes import POINTER, byref, c_char, c_int32, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

BOS, SPECIAL = 1, 2


class Error(ctypes.Structure):
    _fields_ = [("size", c_uint32), ("message", c_char * 1020)]


def library() -> ctypes.CDLL:
    build = Path(os.environ["TENON"]).parent
    return ctypes.CDLL(str(build / "clients/models/.libs/libtenon-models.so"))


def save_tiny_model(folder: Path, tokens: int, model_type: str = "llama") -> None:
    sizes = {"hidden_size": 2, "intermediate_size": 2, "num_hidden_layers": 1}
    config = {"model_type": model_type, "vocab_size": tokens, "num_attention_heads": 1, **sizes}
    config |= {"num_key_value_heads": 1, "tie_word_embeddings": True}
    (folder / "config.json").write_text(json.dumps(config))
    shapes = {"model.embed_tokens": (tokens, 2), "model.norm": (2,)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        shapes[f"model.layers.0.{name}"] = (2,)
    for name in [*(f"self_attn.{x}" for x in "qkvo"), "mlp.gate", "mlp.up", "mlp.down"]:
        shapes[f"model.layers.0.{name}_proj"] = (2, 2)
    weights = {f"{name}.weight": np.ones(shape, np.float32) for name, shape in shapes.items()}
    for x in "qkv" if model_type == "qwen2" else "":
        weights[f"model.layers.0.self_attn.{x}_proj.bias"] = np.ones(2, np.float32)
    save_file(weights, folder / "model.safetensors")


class Tokenizer:
    def __init__(self, path: Path):
        self.library, self.handle, gguf = library(), c_void_p(), c_void_p()
        self.call("tenon_gguf_open", bytes(path), byref(gguf))
        self.call("tenon_tokenizer_create", gguf, byref(self.handle))
        self.library.tenon_gguf_close(gguf)

    def __del__(self):
        self.library.tenon_tokenizer_destroy(self.handle)

    def call(self, name: str, *arguments) -> None:
        error = Error(ctypes.sizeof(Error))
        assert getattr(self.library, name)(*arguments, byref(error)) == 0, error.message

    def encode(self, text: str, flags: int = SPECIAL) -> list[int]:
        data, tokens, count = text.encode(), POINTER(c_int32)(), c_uint64()
        sized = (data, c_uint64(len(data)))
        self.call("tenon_tokenize", self.handle, *sized, flags, byref(tokens), byref(count))
        ids = tokens[: count.value] if count.value else []
        self.library.tenon_tokens_free(tokens)
        return ids

    def decode(self, ids: list[int], special: bool = True) -> str:
        stream, text, size, parts = c_void_p(), c_void_p(), c_uint64(), []
        self.call("tenon_detokenizer_create", self.handle, int(special), byref(stream))
        for token in ids:
            self.call("tenon_detokenizer_push", stream, token, byref(text), byref(size))
            parts.append(ctypes.string_at(text, size.value))
        self.library.tenon_detokenizer_flush(stream, byref(text), byref(size))
        parts.append(ctypes.string_at(text, size.value))
        self.library.tenon_detokenizer_destroy(stream)
        return b"".join(parts).decode(errors="replace")
