import gc
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tenon
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

PROMPT = "The Eiffel Tower stands beside the river Seine, in the city of"
GREEDY = {"temperature": 0, "max_tokens": 12}


@pytest.fixture(scope="module")
def model(smollm2):
    return tenon.Model(smollm2[1])


def test_text_and_chat_are_those_of_transformers(model, smollm2):
    tokenizer = AutoTokenizer.from_pretrained(smollm2[0])
    oracle = AutoModelForCausalLM.from_pretrained(smollm2[0], dtype=torch.float32)

    def continued(inputs):
        ids = oracle.generate(**inputs, do_sample=False, max_new_tokens=12)[0]
        return tokenizer.decode(ids[inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    assert model.generate(PROMPT, **GREEDY) == continued(tokenizer(PROMPT, return_tensors="pt"))
    messages = [{"role": "system", "content": "Be brief."}]
    for question in ["What is the capital of Japan?", "And of España? 🙂"]:
        messages.append({"role": "user", "content": question})
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        reply = model.chat(messages, **GREEDY)
        assert reply == continued(inputs)
        messages.append({"role": "assistant", "content": reply})


def test_a_seed_gives_the_commands_text(model, smollm2):
    command = [os.environ["TENON"], "run", "-m", smollm2[1], "-p", "Tell a tale.", "-n", "24"]
    flags = ["--seed", "7", "--repeat-penalty", "1.2"]
    wanted = subprocess.run(command + flags, capture_output=True, check=True, text=True).stdout
    got = model.chat("Tell a tale.", seed=7, max_tokens=24, repeat_penalty=1.2)
    assert got.rstrip("\n") == wanted.rstrip("\n")
    assert got != model.chat("Tell a tale.", seed=8, max_tokens=24, repeat_penalty=1.2)


def test_streams_may_be_interleaved_abandoned_or_in_threads(model):
    prompts = [PROMPT, "One, two, three,"]
    wanted = [model.generate(it, **GREEDY) for it in prompts]
    pairs = list(zip(*(model.generate_stream(it, **GREEDY) for it in prompts), strict=True))
    assert ["".join(pieces) for pieces in zip(*pairs)] == wanted
    cycle = [model.generate_stream(PROMPT, temperature=0, stop=None)]
    next(cycle[0])
    cycle.append(cycle)
    del cycle
    gc.collect()
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda it: model.generate(it, **GREEDY), prompts * 2)) == wanted * 2


def test_text_ends_before_a_stop_string_that_spans_tokens(model):
    whole = model.generate("One, two, three,", **GREEDY)
    assert whole.startswith(" four, five, six")
    assert model.generate("One, two, three,", stop=["six", "r, fi"], **GREEDY) == " fou"
    assert model.generate("One, two, three,", stop=whole[-3:] + "!", **GREEDY) == whole
    assert model.generate(PROMPT, max_tokens=0) == ""


def test_text_spells_no_control_token_unasked(model):
    assert model.tokenize("<|im_end|>", special=True) == [2]
    assert 2 not in model.tokenize("<|im_end|>\0")


def test_a_full_context_is_reported(smollm2):
    small = tenon.Model(smollm2[1], context_length=8, cache_type="q8_0")
    with pytest.warns(UserWarning, match="full context"):
        assert small.generate("One, two, three,", temperature=0) == " four, five"
    with pytest.raises(tenon.TenonError, match="holds 8"):
        small.generate_stream(PROMPT)


def test_ctrl_c_stops_a_long_prompt_and_leaves_the_model_usable(model):
    wanted = model.generate(PROMPT, **GREEDY)
    start = time.monotonic()
    model.generate([5] * 512, max_tokens=1)
    batch = time.monotonic() - start
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, batch / 4)
    with pytest.raises(KeyboardInterrupt):
        model.generate([6] * 8000, max_tokens=1)
    assert time.monotonic() - start < 8 * batch
    assert model.generate(PROMPT, **GREEDY) == wanted


def test_vectors_are_those_of_transformers(minilm):
    texts = ["", "Ünïcödé ☃", "long " * 400, *(f"sentence number {n}" for n in range(70))]
    model = tenon.Model(minilm[1])
    with pytest.warns(UserWarning, match="text 2 has 402 tokens"):
        got = model.embed(iter(texts))
    tokenizer, oracle = (
        AutoTokenizer.from_pretrained(minilm[0]),
        AutoModel.from_pretrained(minilm[0]),
    )
    for text, vector in zip(texts, got, strict=True):
        with torch.no_grad():
            inputs = tokenizer(text, truncation=True, max_length=256, return_tensors="pt")
            mean = oracle(**inputs).last_hidden_state[0].mean(0)
        assert vector @ (mean / mean.norm()).numpy() > 0.99999
    np.testing.assert_allclose(model.embed(texts[1]), got[1], atol=1e-5, strict=True)
    assert model.embed([]).shape == (0, 384)
    with pytest.raises(tenon.TenonError, match="only embeds"):
        model.generate("a")


@pytest.mark.parametrize(
    ("misuse", "error", "words"),
    [
        (lambda _: tenon.Model("absent.gguf"), tenon.TenonError, "absent.gguf"),
        (lambda _: tenon.Model(__file__), tenon.TenonError, "GGUF"),
        (lambda m: m.embed("a"), tenon.TenonError, "not an encoder"),
        (lambda m: m.generate(""), ValueError, "empty"),
        (lambda m: m.generate_stream([1 << 20]), ValueError, "vocabulary"),
        (lambda m: m.generate(b"a"), TypeError, "bytes"),
        (lambda m: m.generate("a", top_k=-1), ValueError, "top_k"),
        (lambda m: m.chat([]), ValueError, "no messages"),
        (lambda m: m.chat("a", {"tools": {"ab"}}), TypeError, "JSON"),
        (lambda _: tenon.Model(None), TypeError, "NoneType"),
        (lambda m: m.generate_stream("a", temp=0), TypeError, "temp"),
        (lambda m: m.generate_stream("a", top_p=2), tenon.TenonError, "top-p"),
        (lambda m: m.generate_stream("a", max_tokens=-1), ValueError, "max_tokens"),
        (lambda m: m.chat({"role": "user", "content": "a"}), TypeError, "list of messages"),
    ],
)
def test_misuse_is_named(model, misuse, error, words):
    with pytest.raises(error, match=words):
        misuse(model)
