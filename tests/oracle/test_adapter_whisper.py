"""Unmodified whisper.cpp hears the same words on the adapter. $WHISPER_BIN holds its programs."""

import os
import re
from pathlib import Path

import pytest
from adapter import ON_TENON, assert_ran_on_tenon, run_logged
from whisper_file import write_whisper

SPOKEN = "Hello, my name is Anna. Please call me tomorrow morning at the office."


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    made = tmp_path_factory.mktemp("whisper")
    write_whisper("openai/whisper-tiny", made / "f16.bin")
    quantize = Path(os.environ["WHISPER_BIN"], "whisper-quantize")
    run(quantize, made / "f16.bin", made / "q5_0.bin", "q5_0")
    run("espeak-ng", "-v", "en-us", "-s", 140, "-w", made / "clip.wav", SPOKEN)
    # whisper.cpp installs a log that drops the scheduler's listing. This keeps ggml's own.
    (made / "log.c").write_text("void ggml_log_set(void *log, void *user) {}\n")
    run("cc", "-shared", "-fPIC", "-o", made / "log.so", made / "log.c")
    return made


@pytest.mark.parametrize("weights", ["f16", "q5_0"])
def test_it_hears_the_same_words(folder, weights):
    command = [Path(os.environ["WHISPER_BIN"], "whisper-cli"), "--no-timestamps"]
    command += ["-m", folder / f"{weights}.bin", "-f", folder / "clip.wav"]
    command += ["--audio-ctx", 512]  # conda-forge's ggml takes 20 CPU seconds over all 1,500
    theirs, _ = run_logged(*command)
    ours, log = run_logged(*command, environment=ON_TENON | {"LD_PRELOAD": f"{folder}/log.so"})
    assert_ran_on_tenon(log, "MUL_MAT", "FLASH_ATTN")
    assert words(ours) == words(theirs) == words(SPOKEN)
