"""Whole models on the Vulkan plugin, on lavapipe. $TENON names the command."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

TENON = Path(os.environ["TENON"])
FLOAT_BOUNDS = {"f32": 1e-4, "f16": 3e-3, "bf16": 3e-3}  # those of docs/models.md
QUANTIZED = ["q4_0", "q4_1", "q5_0", "q5_1", "q8_0", "q8_1", "q8_K", "mxfp4", "nvfp4"]
QUANTIZED += ["q2_K", "q3_K", "q4_K", "q5_K", "q6_K", "tq1_0", "tq2_0", "iq4_nl", "iq4_xs"]
QUANTIZED += ["iq1_s", "iq1_m", "iq2_xxs", "iq2_xs", "iq2_s", "iq3_xxs", "iq3_s"]
if os.environ.get("TENON_CI_FULL") != "1":  # lavapipe takes seconds to compile for each
    QUANTIZED = ["q4_0", "q4_K", "q6_K"]
ON_VULKAN = {"TENON_BACKEND": "vulkan", "TENON_STRICT": "1"}
TOKENS = ",".join(str(37 * i % 512) for i in range(12))


def run(program, *arguments, **settings):
    words = [str(word) for word in (program, *arguments)]
    done = subprocess.run(
        words, env=os.environ | settings, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    assert "Validation" not in done.stdout + done.stderr
    return done.stdout


def tiny_model(folder, weight_type, *flags):
    path = folder / "tiny.gguf"
    run(TENON.parent / "make-model", "tiny", weight_type, path, *flags)
    return path


def worst_error(model, *flags, **settings):
    """The largest relative error of any token's logits."""

    def logits(**own):
        path = model.with_suffix(".npy")
        run(TENON, "logits", "-m", model, "--tokens", TOKENS, "-o", path, *flags, **own)
        return np.load(path)

    wanted = logits(TENON_BACKEND="reference")
    errors = np.linalg.norm(logits(**settings) - wanted, axis=1) / np.linalg.norm(wanted, axis=1)
    print(f"relative error {errors.max():.2g}")
    return errors.max()


def devices_used(model, **settings):
    plans = json.loads(run(TENON, "explain", "-m", model, "--json", **settings))["plans"]
    nodes = [step for plan in plans for step in plan["steps"] if step["kind"] == "node"]
    return {(node["op"] == "attention", node["device"].split("-")[0]) for node in nodes}


@pytest.mark.parametrize("weight_type", [*FLOAT_BOUNDS, *QUANTIZED])
@pytest.mark.parametrize("batch", [1, 12])
def test_a_weight_type_agrees_with_the_reference(weight_type, batch, tmp_path):
    flags = ["-b", batch, "-ctk", "f32", "-ctv", "f32"]
    error = worst_error(tiny_model(tmp_path, weight_type), *flags, **ON_VULKAN)
    assert error < FLOAT_BOUNDS.get(weight_type, 0.04)


@pytest.mark.parametrize(("cache", "bound"), [("f16", 3e-3), ("q8_0", 0.04)])
@pytest.mark.parametrize("architecture", ["qwen2", "qwen3", "gpt2"])
def test_an_architecture_agrees_with_the_reference(architecture, cache, bound, tmp_path):
    model = tiny_model(tmp_path, "f32", "--architecture", architecture)
    assert worst_error(model, "-b", 3, "-ctk", cache, "-ctv", cache, **ON_VULKAN) < bound


def test_attention_can_be_pinned_to_the_cpu(tmp_path):
    model = tiny_model(tmp_path, "f32")
    split = {"TENON_BACKEND": "vulkan,cpu", "TENON_OPS": "attention=cpu"}
    used = devices_used(model, **split)
    assert (True, "cpu") in used and (True, "vulkan:0") not in used
    assert (False, "vulkan:0") in used
    assert worst_error(model, "-b", 3, "-ctk", "f32", "-ctv", "f32", **split) < 1e-4


def test_lavapipe_is_listed_and_not_chosen(tmp_path):
    assert "vulkan:0: llvmpipe" in run(TENON, "devices")
    assert devices_used(tiny_model(tmp_path, "q4_0")) == {(False, "cpu"), (True, "cpu")}


def test_the_model_of_the_demo_answers(tmp_path):
    files = ["config.json", "generation_config.json", "model.safetensors", "tokenizer*.json"]
    folder = snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=files)
    model = tmp_path / "smollm2.gguf"
    run(TENON, "convert", folder, model, "q8_0")
    question = ["-p", "What is the capital of France?", "-sys", "Be brief."]
    assert "Paris" in run(TENON, "run", "-m", model, *question, "--temp", 0, "-n", 8, **ON_VULKAN)
    model.unlink()
