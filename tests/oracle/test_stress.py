"""Values that random weights never give: outliers among the activations, and subnormal weights."""

import json
import os
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
import torch
from gguf import GGUFReader
from transformers import AutoTokenizer


@pytest.mark.parametrize("weight_type", ["q4_K_M", "q8_0"])
def test_gpt2_predicts_as_its_decoded_weights_do(weight_type, gpt2, converted, tenon, tmp_path):
    """With one scale for an outlier and its neighbours, the divergence is over 0.03."""
    ids = AutoTokenizer.from_pretrained(gpt2).encode(" ".join(topics["types"].split()[:90]))[:64]
    quantized, decoded = tmp_path / "quantized.gguf", tmp_path / "decoded.gguf"
    tenon("quantize", converted(gpt2, "f32"), quantized, weight_type)
    tenon("quantize", quantized, decoded, "f32")

    def predictions(model, batch):
        saved = tmp_path / "logits.npy"
        tenon("logits", "-m", model, "--tokens", ",".join(map(str, ids)), "-b", batch, "-o", saved)
        return torch.tensor(np.load(saved)).log_softmax(1)

    exact = predictions(decoded, len(ids))
    decoded.unlink()
    for batch in (len(ids), 1):
        divergence = (exact.exp() * (exact - predictions(quantized, batch))).sum(1).mean()
        print(f"batch {batch}: KL {divergence:.5f}")
        assert divergence < 0.005


def test_subnormal_weights_take_at_most_twice_as_long(run, tenon, tmp_path):
    path = tmp_path / "tiny.gguf"
    run(Path(os.environ["TENON"]).with_name("make-model"), "tiny", "f32", path)

    def best_speeds():
        rows = json.loads(tenon("bench", "-m", path, "-p8", "-n2", "-r", 200, "-t1", "--json"))
        return np.array([max(row["samples_ts"]) for row in rows])

    usual = best_speeds()
    for tensor in GGUFReader(path, "r+").tensors:
        if tensor.data.ndim == 2 and tensor.name.startswith("blk."):
            tensor.data[:] *= np.float32(1e-39)
    assert (best_speeds() > usual / 2).all()
