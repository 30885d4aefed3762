"""Experts, hybrids, windows and encoders, against transformers and llama.cpp 1.0."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from adapter import run_logged
from random_models import GPT_OSS, NEWER_FAMILIES, SIZES, randomize, save_random_model
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

PEER = Path(os.environ["LLAMA_CPP_PYTHON"])
SMALL = {"vocab_size": 1000}
IDS = (
    np.random.default_rng(1).integers(3, 900, 200).tolist()
)  # far enough for rows to be reused
LISTED = ",".join(map(str, IDS))


def relative_error(got: np.ndarray, wanted: np.ndarray) -> float:
    """Of the worst row."""
    error = np.max(
        np.linalg.norm(got - wanted, axis=-1) / np.linalg.norm(wanted, axis=-1)
    )
    print(f"relative error {error:.2g}")
    return float(error)


def logits_of(model: torch.nn.Module) -> np.ndarray:
    with torch.no_grad():
        return model.eval()(input_ids=torch.tensor([IDS])).logits[0].numpy()


def load(folder: Path) -> torch.nn.Module:
    return AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)


@pytest.fixture
def logits(tenon, tmp_path):
    def compute(path: Path, *flags: object) -> np.ndarray:
        output = tmp_path / "logits.npy"
        exact = ["-ctk", "f32", "-ctv", "f32"]
        tenon("logits", "-m", path, "--tokens", LISTED, *exact, "-o", output, *flags)
        return np.load(output)

    return compute


def load_weights(folder: Path) -> dict[str, torch.Tensor]:
    return {
        k: v
        for shard in folder.glob("*.safetensors")
        for k, v in load_file(shard).items()
    }


def add_prediction_layer(folder: Path) -> None:
    """Published Qwen3.5 checkpoints have one, and llama.cpp's files keep it."""
    weights = load_weights(folder)
    last, width = "model.layers.3.", SIZES["hidden_size"]
    added = {
        k.replace(last, "mtp.layers.0."): v.clone()
        for k, v in weights.items()
        if last in k
    }
    for norm in ("norm", "pre_fc_norm_embedding", "pre_fc_norm_hidden"):
        added[f"mtp.{norm}.weight"] = torch.zeros(width)
    added["mtp.fc.weight"] = torch.zeros(width, 2 * width)
    for old in folder.glob("model*"):
        old.unlink()
    save_file(weights | added, folder / "model.safetensors")


@pytest.fixture(scope="module")
def folders(tenon, tmp_path_factory):
    """For each family, as llama_peer.py leaves it."""
    made = {name: tmp_path_factory.mktemp(name) for name in NEWER_FAMILIES}
    for name, (model_type, settings) in NEWER_FAMILIES.items():
        save_random_model(model_type, settings | SMALL, made[name] / "model")
        if name.startswith("qwen35"):
            add_prediction_layer(made[name] / "model")
        tenon("convert", made[name] / "model", made[name] / "ours.gguf", "f32")
    script = Path(__file__).with_name("llama_peer.py")
    arguments = [PEER / "source/vendor/llama.cpp", LISTED, *made.values()]
    run_logged(
        sys.executable,
        script,
        *arguments,
        environment={"PYTHONPATH": f"{PEER}/package"},
    )
    return made


@pytest.mark.parametrize("name", NEWER_FAMILIES)
def test_both_converters_files_agree_with_transformers(name, folders, logits):
    wanted = logits_of(load(folders[name] / "model"))
    whole = logits(folders[name] / "ours.gguf")
    assert relative_error(whole, wanted) < 1e-4
    for batch in (7, 1):
        assert np.array_equal(logits(folders[name] / "ours.gguf", "-b", batch), whole)
    assert relative_error(logits(folders[name] / "theirs.gguf"), wanted) < 1e-4


@pytest.mark.parametrize("name", NEWER_FAMILIES)
def test_llama_cpp_runs_our_file_as_it_does_its_own(name, folders, logits):
    ours, theirs = (
        np.load(folders[name] / f"{which}.npy") for which in ("ours", "theirs")
    )
    assert relative_error(ours, theirs) < 1e-4
    bound = 1e-2 if "gemma" in name else 1e-4  # ggml's GELU goes through a table of f16
    assert relative_error(ours, logits(folders[name] / "ours.gguf")[-1]) < bound


VISION = {
    "gemma3": {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1},
    "qwen3_5_moe": {
        "hidden_size": 16,
        "intermediate_size": 16,
        "depth": 1,
        "num_heads": 2,
    },
}


@pytest.mark.parametrize(
    ("model_type", "text"), [("gemma3", "gemma3"), ("qwen3_5_moe", "qwen35moe")]
)
def test_a_model_that_sees_gives_its_text_model(
    model_type, text, tenon, logits, tmp_path
):
    """As they are published: with an image encoder, and with all experts in one tensor."""
    settings = SIZES | NEWER_FAMILIES[text][1] | SMALL
    vision = VISION[model_type] | {"num_attention_heads": 2}
    config = AutoConfig.for_model(
        model_type, text_config=settings, vision_config=vision
    )
    model = AutoModelForImageTextToText.from_config(config)
    randomize(model)
    model.save_pretrained(
        tmp_path / "model", save_original_format=model_type == "gemma3"
    )
    tenon("convert", tmp_path / "model", tmp_path / "text.gguf", "f32")
    assert relative_error(logits(tmp_path / "text.gguf"), logits_of(model)) < 1e-4


def test_gpt_oss_as_it_is_published(tenon, logits, tmp_path):
    """Its experts are in MXFP4, and its YaRN does not truncate."""
    folder = tmp_path / "model"
    folder.mkdir()
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model("gpt_oss", **SIZES | GPT_OSS | SMALL)
    )
    randomize(model)
    packed = {}
    for name, weight in model.state_dict().items():
        if not name.endswith(("gate_up_proj", "down_proj")):
            packed[name] = weight
            continue
        blocks = (weight.shape[0], weight.shape[2], weight.shape[1] // 32)
        codes = packed[f"{name}_blocks"] = torch.randint(
            256, (*blocks, 16), dtype=torch.uint8
        )
        scales = packed[f"{name}_scales"] = torch.randint(
            121, 124, blocks, dtype=torch.uint8
        )
        weight.copy_(convert_moe_packed_tensors(codes, scales, dtype=torch.float32))
    save_file(packed, folder / "model.safetensors")
    config = model.config.to_dict() | {"quantization_config": {"quant_method": "mxfp4"}}
    (folder / "config.json").write_text(json.dumps(config))
    tenon("convert", folder, tmp_path / "f32.gguf", "f32")
    assert relative_error(logits(tmp_path / "f32.gguf"), logits_of(model)) < 1e-4

    tenon("convert", folder, tmp_path / "f16.gguf", "f16")
    assert tenon("inspect", tmp_path / "f16.gguf").count(" mxfp4 ") == 6
    tenon("quantize", tmp_path / "f16.gguf", tmp_path / "decoded.gguf", "f32")
    assert (
        np.median(np.abs(logits(tmp_path / "decoded.gguf") - logits_of(model))) < 1e-2
    )


@pytest.mark.parametrize("name", ["granite", "qwen3moe"])
def test_an_adapter_is_its_weights_merged(name, folders, logits, run, tmp_path):
    """llama.cpp's converter writes the adapter, from the form that PEFT saves."""
    base = folders[name] / "model"
    weights = load_weights(base)
    pairs = {}
    for key, weight in weights.items():
        stem = "base_model.model." + key.removesuffix(".weight")
        if key.endswith(("_proj.weight", "embed_tokens.weight")):
            down, up = (
                torch.randn(4, weight.shape[1]) / 20,
                torch.randn(weight.shape[0], 4) / 5,
            )
            weight += up @ down * (8 / 4) * 0.5
            if "embed_tokens" in key:
                pairs |= {
                    f"{stem}.lora_embedding_A": up.T,
                    f"{stem}.lora_embedding_B": down.T,
                }
            else:
                pairs |= {f"{stem}.lora_A.weight": down, f"{stem}.lora_B.weight": up}
    merged, adapter = tmp_path / "merged", tmp_path / "adapter"
    merged.mkdir()
    adapter.mkdir()
    save_file(weights, merged / "model.safetensors")
    (merged / "config.json").write_text((base / "config.json").read_text())
    save_file(
        {k: v.contiguous() for k, v in pairs.items()},
        adapter / "adapter_model.safetensors",
    )
    (adapter / "adapter_config.json").write_text(json.dumps({"r": 4, "lora_alpha": 8}))
    path = tmp_path / "adapter.gguf"
    converter = PEER / "source/vendor/llama.cpp/convert_lora_to_gguf.py"
    run(
        sys.executable,
        converter,
        adapter,
        "--base",
        base,
        "--outtype",
        "f32",
        "--outfile",
        path,
    )
    wanted = logits_of(load(merged))
    assert relative_error(logits(folders[name] / "ours.gguf"), wanted) > 0.1
    got = logits(folders[name] / "ours.gguf", "--lora-scaled", f"{path}:0.5")
    assert relative_error(got, wanted) < 1e-4
