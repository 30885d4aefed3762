"""What the oracle tests share: the command, the library, two real models and llama.cpp."""

import functools
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from graphs import Graphs
from huggingface_hub import snapshot_download

MODEL_FILES = [
    "config.json",
    "generation_config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
]
PROMPT = "The Eiffel Tower stands beside the river Seine, in the city of"


def pytest_configure(config):
    config.addinivalue_line("markers", "long: CI runs it only before a release")


@pytest.fixture(scope="session")
def run() -> Callable[..., str]:
    """run(program, *arguments) gives its stdout, and fails the test if it fails."""

    def run_program(*command: object) -> str:
        words = [str(word) for word in command]
        done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        assert done.returncode == 0, f"{words}: {done.stderr.decode(errors='replace')[-2000:]}"
        return done.stdout.decode(errors="replace")

    return run_program


@pytest.fixture(scope="session")
def tenon(run) -> Callable[..., str]:
    """tenon(*arguments) runs the command that $TENON names."""
    return functools.partial(run, os.environ["TENON"])


@pytest.fixture(scope="session")
def graphs():
    """Runs ops and builders on the reference plugin."""
    opened = Graphs()
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def smollm2() -> Path:
    """The folder of a real llama model."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return Path(snapshot_download(name, allow_patterns=MODEL_FILES))


@pytest.fixture(scope="session")
def gpt2() -> Path:
    """The folder of a real gpt2 model."""
    return Path(snapshot_download("openai-community/gpt2", allow_patterns=MODEL_FILES))


@pytest.fixture(scope="session")
def converted(tenon, tmp_path_factory):
    """converted(folder, type) gives the path of its GGUF file, made once a session."""
    paths = []

    @functools.cache
    def convert(folder: Path, weight_type: str) -> Path:
        path = tmp_path_factory.mktemp("converted") / f"{weight_type}.gguf"
        tenon("convert", folder, path, weight_type)
        paths.append(path)
        return path

    yield convert
    for path in paths:  # pytest would keep these gigabytes for three sessions
        path.unlink()


@pytest.fixture
def llama_cpp(run, tmp_path):
    """llama_cpp(file) gives the ids of PROMPT, and the logits that follow it."""

    def evaluate(path: Path) -> tuple[list[int], np.ndarray]:
        exact = ["-ctk", "f32", "-ctv", "f32", "-fa", "off", "-c", 256, "--tensor-filter", "none"]
        saved = ["--save-logits", "--logits-output-dir", tmp_path]
        run("llama-debug", "-m", path, "-p", PROMPT, *exact, *saved)
        stem = tmp_path / f"llamacpp-{path.stem}"
        ids = np.fromfile(f"{stem}-tokens.bin", np.int32)
        return ids.tolist(), np.fromfile(f"{stem}.bin", np.float32)

    return evaluate
