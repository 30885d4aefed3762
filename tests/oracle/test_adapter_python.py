"""Real models through llama-cpp-python, on ggml 1.0: under `tenon exec`, and on ggml's CPU backend.
$LLAMA_CPP_PYTHON holds the installed package and its source."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from adapter import assert_ran_on_tenon, assert_reported, run_logged, tenon_exec
from huggingface_hub import snapshot_download

FOLDER = Path(os.environ["LLAMA_CPP_PYTHON"])


def compare(repository, weights, folder, ops, *arguments):
    """Gives the application's results on ggml's CPU and on Tenon, and what it printed there."""
    path, saved, report = folder / "model.gguf", folder / "saved.npy", folder / "report.json"
    source = snapshot_download(repository, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    converter = FOLDER / "source/vendor/llama.cpp/convert_hf_to_gguf.py"
    run_logged(sys.executable, converter, source, "--outtype", weights, "--outfile", path)
    command = [sys.executable, Path(__file__).with_name("llama_app.py"), path, saved, *arguments]
    environment = {"PYTHONPATH": str(FOLDER / "package"), "GGML_SCHED_DEBUG": "2"}
    run_logged(*command, environment=environment)
    theirs = torch.tensor(np.load(saved))
    printed, log = run_logged(*tenon_exec(report), *command, environment=environment)
    path.unlink()
    assert "offloaded 0/" in log
    assert_ran_on_tenon(log, *ops)
    assert_reported(report, *ops)
    return theirs, torch.tensor(np.load(saved)), printed


@pytest.mark.parametrize(
    ("repository", "op"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "MUL_MAT"),
        pytest.param("ibm-granite/granite-3.1-1b-a400m-instruct", "MUL_MAT_ID", marks=pytest.mark.long),
    ],
)
def test_a_decoder_predicts_the_same(repository, op, tmp_path):
    theirs, ours, printed = compare(repository, "q8_0", tmp_path, [op, "SOFT_MAX"])
    theirs, ours = theirs.log_softmax(-1), ours.log_softmax(-1)
    divergence = (theirs.exp() * (theirs - ours)).sum(-1).mean()
    print(f"{repository}: the mean KL divergence is {divergence:.1e}")
    assert divergence < 5e-3  # each rounds its activations to 8 bits in its own way
    assert printed.startswith(" Paris")


def test_an_encoder_gives_the_same_embeddings(tmp_path):
    name = "sentence-transformers/all-MiniLM-L6-v2"
    theirs, ours, _ = compare(name, "f32", tmp_path, ["MUL_MAT", "SOFT_MAX"], "embed")
    error = (ours - theirs).norm(dim=-1).max()
    print(f"{name}: unit embeddings differ by {error:.1e}")
    assert ours.shape == (4, 384)
    assert error < 2e-3  # ggml's GELU goes through a table of f16
