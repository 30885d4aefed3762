"""Speed is not bought with accuracy: a quantized model strays no further than in llama.cpp."""

from pydoc_data.topics import topics

import numpy as np
import pytest
import torch
from gguf import GGUFReader
from transformers import AutoModelForCausalLM, AutoTokenizer

TOKENS = 128


def log_probabilities(logits: np.ndarray) -> torch.Tensor:
    return torch.tensor(logits, dtype=torch.float64).reshape(TOKENS, -1).log_softmax(1)


@pytest.fixture(scope="module")
def sample(gpt2) -> tuple[str, list[int], torch.Tensor]:
    """A text, its ids, and what the f32 model predicts after each."""
    tokenizer = AutoTokenizer.from_pretrained(gpt2)
    ids = tokenizer.encode(" ".join(topics["execmodel"].split()[100:400]))[:TOKENS]
    model = AutoModelForCausalLM.from_pretrained(gpt2, dtype=torch.float32)
    with torch.no_grad():
        exact = model(torch.tensor([ids])).logits.numpy()
    return tokenizer.decode(ids), ids, log_probabilities(exact)


def divergence(exact: torch.Tensor, logits: np.ndarray) -> float:
    """The mean Kullback-Leibler divergence of a row."""
    return (exact.exp() * (exact - log_probabilities(logits))).sum(1).mean().item()


@pytest.fixture(scope="module", params=["q8_0", "q4_0", "q4_K_M"])
def quantized(request, gpt2, converted, sample, run, tmp_path_factory):
    """A file, and its divergence in llama.cpp."""
    text, ids, exact = sample
    folder = tmp_path_factory.mktemp("divergence")
    path, saved = folder / "gpt2.gguf", folder / "results.gguf"
    run("llama-quantize", converted(gpt2, "f32"), path, request.param)
    # From 32 tokens up, conda's build hands products to BLAS in f32. Below that it uses its own
    # kernels, which diverge alike for a batch and for single tokens, so one run stands for both.
    run("llama-results", "-m", path, "-p", text, "-ub", 16, "--output", saved)
    results = {tensor.name: tensor.data for tensor in GGUFReader(saved).tensors}
    assert results["tokens"].tolist() == ids
    theirs = divergence(exact, results["logits"])
    assert theirs < 1, "llama.cpp's logits are not those of this text"
    yield path, theirs
    path.unlink()
    saved.unlink()


@pytest.mark.parametrize("batch", [TOKENS, 1], ids=["prompt", "decode"])
def test_divergence_from_f32_is_that_of_llama_cpp(batch, quantized, sample, tenon, tmp_path):
    _, ids, exact = sample
    path, theirs = quantized
    saved = tmp_path / "logits.npy"
    tenon("logits", "-m", path, "--tokens", ",".join(map(str, ids)), "-b", batch, "-o", saved)
    ours = divergence(exact, np.load(saved))
    saved.unlink()
    print(f"KL {ours:.5f}, in llama.cpp {theirs:.5f}, ratio {ours / theirs:.3f}")
    assert ours <= 1.05 * theirs
