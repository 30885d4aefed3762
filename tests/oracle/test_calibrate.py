"""Importance, calibration and KL divergence, against llama.cpp's tools."""

import json
import os
import re
from pathlib import Path
from pydoc_data.topics import topics

import gguf
import numpy as np
import pytest

CHUNK = ["-c", 512, "-t", 2]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    """One to calibrate on, and another to judge by."""
    folder = tmp_path_factory.mktemp("texts")
    for name in ("types", "execmodel"):
        (folder / name).write_text(" ".join(topics[name].split()), encoding="utf-8")
    return folder / "types", folder / "execmodel"


def sums_in(path: Path) -> dict[str, np.ndarray]:
    return {tensor.name: tensor.data.ravel() for tensor in gguf.GGUFReader(path).tensors}


def random_model(run, folder: Path, architecture: str) -> Path:
    path = folder / "model.gguf"
    maker = Path(os.environ["TENON"]).with_name("make-model")
    run(maker, "--vocabulary", "-a", architecture, "tiny", "f32", path)
    return path


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "granitemoe", "qwen35", "gemma4"])
def test_importance_is_that_of_llama_imatrix(architecture, run, tenon, texts, tmp_path):
    model = random_model(run, tmp_path, architecture)
    ours, theirs = tmp_path / "ours.gguf", tmp_path / "theirs.gguf"
    tenon("imatrix", "-m", model, "-f", texts[0], "-o", ours, "--tokens", 128)
    exact = ["-ctk", "f32", "-ctv", "f32", "-fa", "off", "-c", 128, "--chunks", 1]
    exact += ["--override-kv", "qwen35.full_attention_interval=int:2"]  # it reads no list of kinds
    run("llama-imatrix", "-m", model, "-f", texts[0], "-o", theirs, *exact)
    got, wanted = sums_in(ours), sums_in(theirs)
    assert len(wanted) >= 16
    for name, values in wanted.items():
        np.testing.assert_allclose(got[name], values, rtol=5e-3, atol=1e-5, err_msg=name)


def test_both_forms_give_one_file_and_idle_experts_a_notice(run, tenon, tmp_path):
    model, text = random_model(run, tmp_path, "granitemoe"), tmp_path / "text"
    text.write_text("a" * 2000)
    new, old = tmp_path / "new.gguf", tmp_path / "old.dat"
    tenon("imatrix", "-m", model, "-f", text, "-o", new, "--tokens", 32)
    run("llama-quantize", "--imatrix", new, model, tmp_path / "theirs.gguf", "iq4_xs", 2)
    run("llama-imatrix", "-m", model, "--in-file", new, "-o", old, "--output-format", "dat")
    results = []
    for form in (new, old):
        path = tmp_path / "ours.gguf"
        command = '"$0" "$@" 2>&1', os.environ["TENON"], "quantize", model, path, "q4_0"
        said = run("sh", "-c", *command, "--imatrix", form)
        assert form == old or "saw no token" in said
        tensor = next(t for t in gguf.GGUFReader(path).tensors if "attn_q" in t.name)
        results.append(gguf.dequantize(tensor.data, tensor.tensor_type))
    assert np.mean(results[0] != results[1]) < 0.02


def test_a_token_with_huge_values_does_not_bend_the_others(run, tenon, texts, tmp_path):
    model = random_model(run, tmp_path, "gpt-oss")  # its embedding is not its output matrix
    path = tmp_path / "fitted.gguf"

    def divergence() -> float:
        tenon("quantize", model, path, "q4_0", "--calibrate", texts[0], "--tokens", 1024)
        flags = ["--against", model, "-f", texts[1], "-c", 128, "--chunks", 4, "--json"]
        return json.loads(tenon("perplexity", "-m", path, *flags))["against"]["mean_kl"]["value"]

    usual = divergence()
    file = gguf.GGUFReader(model, "r+")
    table = next(it.data for it in file.tensors if it.name == "token_embd.weight")
    table[file.fields["tokenizer.ggml.tokens"].contents().index("<0x79>")] *= 3000
    file.data.flush()
    assert divergence() < 1.5 * usual


@pytest.mark.long
def test_guides_beat_llama_quantize_on_real_weights(run, tenon, smollm2, converted, texts, tmp_path):
    model, (seen, unseen) = converted(smollm2, "f16"), texts
    base, importance = tmp_path / "base", tmp_path / "importance.gguf"
    sample = tmp_path / "sample"
    sample.write_text(seen.read_text()[:5500])
    run("llama-perplexity", "-m", model, "-f", unseen, "--kl-divergence-base", base, *CHUNK, "--chunks", 1)
    run("llama-imatrix", "-m", model, "-f", sample, "-o", importance, "--no-ppl", *CHUNK)

    def judged(path: Path) -> str:
        flags = ["--kl-divergence-base", base, "--kl-divergence", *CHUNK]
        return run("sh", "-c", '"$0" "$@" 2>&1', "llama-perplexity", "-m", path, *flags)

    def figure(report: str, label: str) -> float:
        return float(re.search(label + r":?\s+([\d.]+)", report)[1])

    theirs, ours = tmp_path / "theirs.gguf", tmp_path / "ours.gguf"
    run("llama-quantize", "--imatrix", importance, model, theirs, "q4_0", 2)
    tenon("quantize", model, ours, "q4_0", "--calibrate", sample)
    assert ours.stat().st_size <= theirs.stat().st_size
    report = judged(theirs)
    assert figure(judged(ours), r"Mean\s+KLD") < 0.75 * figure(report, r"Mean\s+KLD")

    flags = ["--against", model, "-f", unseen, "--chunks", 1, "--json"]
    apart = json.loads(tenon("perplexity", "-m", theirs, *flags))["against"]
    assert apart["mean_kl"]["value"] == pytest.approx(figure(report, r"Mean\s+KLD"), rel=0.05)
    assert apart["mean_kl"]["uncertainty"] == pytest.approx(figure(report, r"Mean\s+KLD:.*±"), rel=0.15)
    assert apart["kl_99"]["value"] == pytest.approx(figure(report, r"99.0%\s+KLD"), rel=0.2)
    assert 100 * apart["same_top"]["value"] == pytest.approx(figure(report, "Same top p:"), abs=3)
    for path in (theirs, ours, base):
        path.unlink()
