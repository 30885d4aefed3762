"""Tenon's logits, text and perplexity against transformers and llama.cpp."""

import json
import re
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
import torch
from random_models import FAMILIES, save_random_model
from transformers import AutoModelForCausalLM, AutoTokenizer

TEXT = " ".join(topics["execmodel"].split())[:4000]  # prose that every Python has
EXACT_CACHE = ["-ctk", "f32", "-ctv", "f32"]
CHUNK = 128
CHUNKS = 4
# llama.cpp ignores the window of a llama file, so only Tenon is tested on it.
MODELS = FAMILIES | {"mistral-window": ("mistral", {"sliding_window": 9})}


def transformers_logits(folder: Path, rows: list[list[int]]) -> torch.Tensor:
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    with torch.no_grad():
        return model(torch.tensor(rows)).logits


@pytest.fixture
def worst_error(tenon, tmp_path):
    """The largest relative error of any row, with the ids fed whole, in pieces and one by one."""

    def measure(folder: Path, path: Path, ids: list[int]) -> float:
        wanted = transformers_logits(folder, [ids])[0].numpy()
        output = tmp_path / "logits.npy"
        tokens = ",".join(map(str, ids))
        errors = []
        for batch in [len(ids), 7, 1]:
            tenon("logits", "-m", path, "--tokens", tokens, "-b", batch, *EXACT_CACHE, "-o", output)
            difference = np.load(output) - wanted
            errors.append(np.linalg.norm(difference, axis=1) / np.linalg.norm(wanted, axis=1))
        print(f"relative error {np.max(errors):.2g}")
        return float(np.max(errors))

    return measure


@pytest.fixture
def perplexity(tenon, tmp_path):
    """perplexity(file, *flags) scores TEXT, which it leaves in tmp_path as text.txt."""
    text = tmp_path / "text.txt"
    text.write_text(TEXT, encoding="utf-8")

    def measure(path: Path, *flags: str) -> float:
        chunks = ["-c", CHUNK, "--chunks", CHUNKS]
        result = json.loads(tenon("perplexity", "-m", path, "-f", text, *chunks, "--json", *flags))
        return result["perplexity"]

    return measure


@pytest.mark.parametrize("model", ["smollm2", "gpt2"])
def test_a_real_model_agrees_with_transformers(model, request, converted, worst_error):
    folder = request.getfixturevalue(model)
    ids = AutoTokenizer.from_pretrained(folder).encode(TEXT)[:45]
    assert worst_error(folder, converted(folder, "f32"), ids) < 1e-4


@pytest.mark.parametrize("name", MODELS)
def test_a_random_model_agrees_with_transformers(name, tenon, worst_error, tmp_path):
    """The ids run past the original context of the scaled models."""
    folder = tmp_path / "model"
    save_random_model(*MODELS[name], folder)
    tenon("convert", folder, tmp_path / "random.gguf", "f32")
    ids = np.random.default_rng(1).integers(0, 1000, 100).tolist()
    assert worst_error(folder, tmp_path / "random.gguf", ids) < 1e-4


def test_a_greedy_reply_is_that_of_transformers(smollm2, converted, tenon):
    """This takes the chat format, the stop at the turn's end and the text of each token."""
    question = "What is the capital of France?"
    tokenizer = AutoTokenizer.from_pretrained(smollm2)
    prompt = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
    )
    model = AutoModelForCausalLM.from_pretrained(smollm2, dtype=torch.float32)
    ids = model.generate(**prompt, do_sample=False, max_new_tokens=64)[0]
    assert ids[-1] == tokenizer.eos_token_id
    wanted = tokenizer.decode(ids[prompt["input_ids"].shape[1] : -1])
    path = converted(smollm2, "f32")
    assert tenon("run", "-m", path, "-p", question, "--temp", 0, *EXACT_CACHE) == wanted + "\n"


@pytest.mark.parametrize("weight_type", ["f16", "bf16", "q8_0", "q4_0"])
def test_every_converted_type_answers(weight_type, smollm2, converted, tenon):
    question = ["-p", "What is the capital of France?", "-n", 12, "--temp", 0]
    assert "Paris" in tenon("run", "-m", converted(smollm2, weight_type), *question)


def test_perplexity_is_that_of_transformers(smollm2, converted, perplexity):
    ids = AutoTokenizer.from_pretrained(smollm2).encode(TEXT)[: CHUNK * CHUNKS]
    chunks = torch.tensor(ids).reshape(CHUNKS, CHUNK)
    # Summed in f32, a softmax over the whole vocabulary loses its smallest terms.
    logits = transformers_logits(smollm2, chunks.tolist())[:, CHUNK // 2 : -1].double()
    loss = torch.nn.functional.cross_entropy(logits.transpose(1, 2), chunks[:, CHUNK // 2 + 1 :])
    got = perplexity(converted(smollm2, "f32"), *EXACT_CACHE)
    assert got == pytest.approx(loss.exp().item(), rel=1e-4)


@pytest.mark.long
def test_the_q4_k_m_of_llama_cpp_runs_and_ours_is_as_good(
    smollm2, converted, run, perplexity, tmp_path
):
    exact = converted(smollm2, "f32")
    quantized = tmp_path / "q4_K_M.gguf"
    run("llama-quantize", exact, quantized, "Q4_K_M")
    ours, unquantized = perplexity(quantized), perplexity(exact)
    chunks = ["-c", CHUNK, "-b", CHUNK, "--chunks", CHUNKS]
    listing = run("llama-perplexity", "-m", quantized, "-f", tmp_path / "text.txt", *chunks)
    theirs = float(re.findall(rf"\[{CHUNKS}\]([\d.]+)", listing)[0])
    print(f"perplexity {ours:.3f}, in llama.cpp {theirs:.3f}, of f32 {unquantized:.3f}")
    assert ours == pytest.approx(theirs, rel=0.02)
    assert ours == pytest.approx(unquantized, rel=0.1)
    of_our_file = perplexity(converted(smollm2, "q4_K_M"))
    print(f"perplexity of our own file {of_our_file:.3f}")
    assert of_our_file < ours * 1.03
