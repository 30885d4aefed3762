"""Unmodified llama.cpp gives the same answers on the adapter as on its own CPU backend."""

import json
import os
import re
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
from adapter import (
    ON_TENON,
    assert_ran_on_tenon,
    assert_reported,
    run_logged,
    tenon_exec,
)
from foreign_models import write_foreign_model
from gguf import GGUFReader

TEXT = " ".join(topics["execmodel"].split()[100:700])
CONTINUATIONS = {
    "One, two, three, four,": " five, six,",
    "Monday, Tuesday, Wednesday,": " Thursday, Friday,",
    "January, February, March, April, May,": " June, July,",
    "a b c d e f": " g h i j",
    "1, 2, 3, 4, 5,": " 6, 7,",
    "10, 20, 30, 40,": " 50, 60,",
    "first, second, third, fourth,": " fifth, sixth,",
    "A, B, C, D, E,": " F, G,",
}


@pytest.fixture(scope="module")
def model(smollm2, converted):
    return converted(smollm2, "q8_0")


def perplexity(model, *options, environment=None) -> tuple[float, str]:
    """Of 4,064 predictions. Rounding the activations moves it by about 8% over the root of their count."""
    text = " ".join(" ".join(topics[name] for name in ("execmodel", "types", "compound")).split())
    arguments = ["-m", model, "-p", text, "-c", 256, "-b", 512, "--chunks", 32, "-v", *options]
    out, log = run_logged("llama-perplexity", *arguments, environment=environment)
    return float(re.search(r"Final estimate: PPL = ([\d.]+)", out + log)[1]), log


@pytest.fixture(scope="module")
def own_perplexity(model):
    """For batches this large, conda's build multiplies in f32 by BLAS."""
    return perplexity(model)[0]


@pytest.mark.parametrize(("flash", "op"), [("on", "FLASH_ATTN"), ("off", "SOFT_MAX")])
def test_perplexity_is_within_half_a_percent(model, own_perplexity, flash, op):
    ours, log = perplexity(model, "-fa", flash, environment=ON_TENON)
    assert_ran_on_tenon(log, "MUL_MAT", op)
    print(f"perplexity {ours}, and {own_perplexity} without the adapter")
    assert ours == pytest.approx(own_perplexity, rel=0.005)


def ask(address, path, body=None):
    connection = HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.settimeout(120)
        connection.sock.connect(str(address))
        connection.request("POST" if body else "GET", path, body and json.dumps(body))
        return json.load(connection.getresponse())


@pytest.fixture(params=["", "-np 8 -c 4096 --no-kv-unified"], ids=["default", "split"])
def server(request, model, tmp_path):
    """Its socket, once it is ready. It must end well, with no node declined."""
    address, log, report = (tmp_path / "s.sock", tmp_path / "log", tmp_path / "report.json")
    command = [*tenon_exec(report), "llama-server", "-m", model, "--host", address]
    command += request.param.split()
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            deadline = time.monotonic() + 120
            while not (address.exists() and ask(address, "/health").get("status") == "ok"):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield address
        finally:
            process.terminate()
    assert process.returncode == 0
    assert_reported(report, "MUL_MAT", "FLASH_ATTN_EXT")


def test_the_server_answers_eight_requests_at_once(server):
    def complete(prompt, **settings):
        body = {"prompt": prompt, "n_predict": 32, "temperature": 0, **settings}
        return ask(server, "/completion", body)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda prompt: complete(prompt, ignore_eos=True), CONTINUATIONS))
    for answer, wanted in zip(answers, CONTINUATIONS.values(), strict=True):
        assert answer["content"].startswith(wanted)
    assert len({answer["id_slot"] for answer in answers}) >= 4  # they shared batches

    fields = {"name": {"enum": ["Paris", "Rome"]}, "is_capital": {"type": "boolean"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    prompts = [f"{n}. The city of the Eiffel Tower, as JSON: " for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda text: complete(text, json_schema=schema, n_predict=64), prompts)
    for answer in answers:
        assert json.loads(answer["content"]).keys() == fields.keys()

    # The other prompt moves the idle slot to the prompt cache, from which it is restored.
    first, _, again = (complete(prompt) for prompt in (TEXT[:900], "One,", TEXT[:900]))
    assert again["content"] == first["content"]
    assert again["timings"]["cache_n"] > 100


def test_exec_says_why_tenon_was_not_used(model, tmp_path):
    command = [*tenon_exec(tmp_path / "report.json"), "llama-results", "-m", model, "-p", "one"]
    command += ["-c", 256, "--output", tmp_path / "results.gguf"]
    _, log = run_logged(*command, "--device", "none")
    assert "did not use Tenon: it was offered the device, and computed nothing on it" in log
    _, log = run_logged(*command, environment={"TENON_BACKEND": "absent"})
    assert re.search("did not use Tenon: .*absent", log)


def logits_of(path, batch, environment=None, text=TEXT[:200]) -> tuple[np.ndarray, str]:
    saved = path.with_name("results.gguf")
    arguments = ["-m", path, "-p", text, "-ub", batch, "--output", saved, "-v"]
    exact = ["-ctk", "f32", "-ctv", "f32", "-fa", "off"]
    _, log = run_logged("llama-results", *arguments, *exact, environment=environment)
    results = {tensor.name: tensor.data for tensor in GGUFReader(saved).tensors}
    return np.array(results["logits"]), log


@pytest.mark.parametrize("batch", [16, 1], ids=["prompt", "decode"])
@pytest.mark.parametrize(
    ("name", "op"),
    [
        ("experts", "MUL_MAT_ID"),
        ("hybrid", "SSM_CONV"),
        ("mamba", "SSM_SCAN"),
        ("mamba2", "SSM_SCAN"),
    ],
)
def test_other_architectures_give_the_same_logits(model, name, op, batch, tmp_path):
    path = tmp_path / "model.gguf"
    write_foreign_model(name, model, path)
    (theirs, _), (ours, log) = logits_of(path, batch), logits_of(path, batch, ON_TENON)
    assert_ran_on_tenon(log, "MUL_MAT", op)
    error = np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)
    print(f"{name}: the logits differ by {error:.1e}")
    assert error < 1e-4


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("experts", {"mix_rows": 2, "softmax": 0, "sort_pass": 0, "elementwise": 0}),
        ("hybrid", {"slide": 1, "gated_delta": 1, "windows": 0, "rope": 0}),
        ("mamba2", {"slide": 2, "windows": 0}),
    ],
)
def test_a_token_takes_the_fused_kernels_of_cuda(model, name, wanted, tmp_path):
    """On the stand-in driver. `wanted` counts launches for each token."""
    path, trace = tmp_path / "model.gguf", tmp_path / "launches"
    write_foreign_model(name, model, path)
    on_cuda = {
        "LD_LIBRARY_PATH": str(Path(os.environ["TENON"]).parent / "tests/cuda/.libs"),
        "TENON_BACKEND": "cuda",
        "TENON_OPTIONS": "cuda.proof=0",
        "TENON_STAND_IN": "multiprocessors=4",
        "TENON_STAND_IN_LOG": str(trace),
    }
    theirs, _ = logits_of(path, 1, text="One, two,")
    ours, _ = logits_of(path, 1, ON_TENON | on_cuda, text="One, two,")
    assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)
    trace.unlink()
    command = ["llama-bench", "-m", path, "-p", 0, "-n", 2, "-r", 1, "-fa", 1, "--no-warmup"]
    run_logged(*tenon_exec(tmp_path / "report.json"), *command, environment=on_cuda)
    launches = Counter(trace.read_text().split())
    assert {kernel: launches[kernel] / 2 for kernel in wanted} == wanted
