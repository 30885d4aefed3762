"""tenon embed on real weights, against transformers and llama.cpp 1.0."""

import json
import os
import sys
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
import torch
from adapter import run_logged
from huggingface_hub import snapshot_download
from random_models import randomize
from transformers import AutoModel, AutoTokenizer

PEER = Path(os.environ["LLAMA_CPP_PYTHON"])
TEXTS = [
    "A tenon fits a mortise.",
    "",
    "Crème brûlée, ÜBER-naïve; 木工榫卯 \U0001f600 unaffable ##hash",
    " ".join(topics["execmodel"].split())[
        :3000
    ],  # longer than the 256 tokens that it is cut to
    *(f"sentence number {n}" for n in range(70)),
]


@pytest.fixture(scope="module")
def minilm() -> Path:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    return Path(
        snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    )


def pooled(folder: Path, first_only: bool = False) -> np.ndarray:
    """As sentence-transformers does it."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(
        TEXTS, padding=True, truncation=True, max_length=256, return_tensors="pt"
    )
    with torch.no_grad():
        hidden = AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
    sums = (
        hidden[:, 0]
        if first_only
        else (hidden * inputs["attention_mask"][..., None]).sum(1)
    )
    return torch.nn.functional.normalize(sums).numpy()


@pytest.fixture
def embed(tenon, tmp_path):
    def compute(path: Path, *flags: object) -> np.ndarray:
        lines = tmp_path / "lines.txt"
        lines.write_text("\r\n".join(TEXTS) + "\r\n", encoding="utf-8-sig", newline="")
        return np.array(json.loads(tenon("embed", "-m", path, "-f", lines, *flags)))

    return compute


@pytest.mark.parametrize(("weights", "bound"), [("f32", 1e-4), ("f16", 3e-3)])
def test_real_vectors_are_those_of_transformers(
    weights, bound, minilm, converted, embed
):
    error = np.linalg.norm(
        embed(converted(minilm, weights)) - pooled(minilm), axis=1
    ).max()
    print(f"unit vectors differ by {error:.1e}")
    assert error < bound


def test_a_random_model_pools_its_first_token(minilm, tenon, embed, tmp_path):
    folder = tmp_path / "model"
    sizes = {"hidden_size": 64, "num_attention_heads": 4, "intermediate_size": 96}
    model = AutoModel.from_config(
        AutoModel.from_pretrained(minilm).config.__class__(**sizes)
    )
    randomize(model)
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(minilm).save_pretrained(folder)
    (folder / "modules.json").write_text((minilm / "modules.json").read_text())
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    tenon("convert", folder, tmp_path / "random.gguf", "f32")
    got = embed(tmp_path / "random.gguf", "-c", 256)
    assert np.linalg.norm(got - pooled(folder, first_only=True), axis=1).max() < 1e-4


def test_files_pass_both_ways_with_llama_cpp(minilm, converted, tenon, embed, tmp_path):
    theirs, saved = tmp_path / "theirs.gguf", tmp_path / "saved.npy"
    converter = PEER / "source/vendor/llama.cpp/convert_hf_to_gguf.py"
    run_logged(
        sys.executable, converter, minilm, "--outtype", "f32", "--outfile", theirs
    )
    assert (
        np.abs(embed(theirs, "-c", 256) - embed(converted(minilm, "f32"))).max() < 1e-6
    )

    results = []
    for path in (theirs, converted(minilm, "f32")):
        command = [
            sys.executable,
            Path(__file__).with_name("llama_app.py"),
            path,
            saved,
            "embed",
        ]
        run_logged(*command, environment={"PYTHONPATH": str(PEER / "package")})
        results.append(np.load(saved))
    assert np.abs(results[0] - results[1]).max() < 1e-6
