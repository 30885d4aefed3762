"""Unmodified whisper.cpp hears the same words on the adapter. $WHISPER_BIN holds its programs."""

import os
import re
from pathlib import Path

import pytest
from adapter import assert_reported, run_logged, tenon_exec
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
    return made


@pytest.mark.parametrize("weights", ["f16", "q5_0"])
def test_it_hears_the_same_words(folder, weights):
    command = [Path(os.environ["WHISPER_BIN"], "whisper-cli"), "--no-timestamps"]
    command += ["-m", folder / f"{weights}.bin", "-f", folder / "clip.wav"]
    command += ["--audio-ctx", 512]  # conda-forge's ggml takes 20 CPU seconds over all 1,500
    theirs, _ = run_logged(*command)
    ours, _ = run_logged(*tenon_exec(folder / "report.json"), *command)
    assert_reported(folder / "report.json", "MUL_MAT", "FLASH_ATTN_EXT", "IM2COL")
    assert words(ours) == words(theirs) == words(SPOKEN)
