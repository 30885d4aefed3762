"""The tests run on the installed package. $TENON is the command, which converts the models."""

import os
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download


def converted(name, tmp_path_factory):
    folder = Path(snapshot_download(name, allow_patterns=["*.json", "*.txt", "model.safetensors"],
                                    ignore_patterns=["onnx/*", "openvino/*"]))  # fmt: skip
    path = tmp_path_factory.mktemp("models") / "modèle.gguf"
    subprocess.run([os.environ["TENON"], "convert", folder, path, "f16"], check=True)
    yield folder, path
    path.unlink()


@pytest.fixture(scope="session")
def smollm2(tmp_path_factory):
    """Its folder and its GGUF file."""
    yield from converted("HuggingFaceTB/SmolLM2-135M-Instruct", tmp_path_factory)


@pytest.fixture(scope="session")
def minilm(tmp_path_factory):
    yield from converted("sentence-transformers/all-MiniLM-L6-v2", tmp_path_factory)
