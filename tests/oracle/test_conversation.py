"""tenon run on real weights: chats, drafts and a mixture of experts."""

import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download
from transformers import AutoModelForCausalLM, AutoTokenizer

TURNS = ["My name is Ada. Say hello.", "What is my name?"]
STORY = "The old carpenter cut a tenon at the end of each rail, and tried it in its mortise."


def run_tenon(*arguments: object, text: str = "") -> tuple[str, str]:
    command = [os.environ["TENON"], "run", *map(str, arguments)]
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr


def test_turns_are_those_of_transformers_on_a_kept_cache(smollm2, converted):
    tokenizer = AutoTokenizer.from_pretrained(smollm2)
    model = AutoModelForCausalLM.from_pretrained(smollm2, dtype="float32")
    messages, lengths = [], []
    for turn in TURNS:
        messages.append({"role": "user", "content": turn})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        lengths.append(prompt["input_ids"].shape[1])
        ids = model.generate(**prompt, do_sample=False, max_new_tokens=12)[
            0, lengths[-1] :
        ]
        messages.append(
            {
                "role": "assistant",
                "content": tokenizer.decode(ids, skip_special_tokens=True),
            }
        )
    flags = ["-cnv", "--temp", 0, "-n", 12, "-ctk", "f32", "-ctv", "f32"]
    printed, log = run_tenon(
        "-m", converted(smollm2, "f32"), *flags, text="\r\n".join(TURNS)
    )
    assert printed == "".join(message["content"] + "\n" for message in messages[1::2])
    first, second = map(int, re.findall(r"prompt (\d+) tokens", log))
    assert first == lengths[0]
    assert second < lengths[1] - lengths[0]


def test_a_cleared_chat_is_a_new_one(smollm2, converted):
    flags = [
        "-m",
        converted(smollm2, "q8_0"),
        "-cnv",
        "--temp",
        0,
        "-n",
        20,
        "--repeat-penalty",
        3,
    ]
    flags += ["--repeat-last-n", 500]
    once, _ = run_tenon(*flags, text=TURNS[0])
    assert run_tenon(*flags, text=f"{TURNS[0]}\n/clear\n{TURNS[0]}")[0] == once * 2


class Terminal:
    def __init__(self, *arguments: object):
        self.process, self.end = pty.fork()
        if self.process == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
            os.execvpe(
                os.environ["TENON"],
                ["tenon", *map(str, arguments)],
                os.environ | {"TERM": "xterm"},
            )

    def type(self, keys: str, awaited: str) -> str:
        os.write(self.end, keys.encode())
        shown, deadline = "", time.monotonic() + 120
        while not re.search(awaited, shown, re.DOTALL):
            assert select.select([self.end], [], [], 120)[0], shown
            shown += os.read(self.end, 4096).decode(errors="replace")
        while awaited.endswith("> $") and termios.tcgetattr(self.end)[3] & termios.ICANON:
            assert time.monotonic() < deadline, "the line editor did not start"
            time.sleep(0.01)
        return shown


def test_a_terminal_has_editing_history_and_ctrl_c(smollm2, converted):
    left, up, control_c = "\x1b[D", "\x1b[A", "\x03"
    terminal = Terminal("run", "-m", converted(smollm2, "q8_0"), "--temp", 0)
    terminal.type("", "> $")
    assert "Paris" in terminal.type(
        f"What is the capital of Frnce?{left * 4}a\r", "stopped at.*> $"
    )
    terminal.type("/clear\r", "\n.*> $")
    assert "Paris" in terminal.type(f"{up}{up}\r", "stopped at.*> $")
    terminal.type(
        "Write a very long story about a carpenter.\r", r"carpenter\..*\n.*(\w+ ){8}"
    )
    terminal.type(control_c, "stopped\r\n.*> $")
    assert "generated at" in terminal.type("Say yes.\r", "stopped at.*> $")
    os.write(terminal.end, b"\x04")
    assert os.waitpid(terminal.process, 0)[1] == 0


@pytest.mark.parametrize("sampling", [["--temp", 0], ["--temp", 0.7, "--seed", 5]])
def test_drafts_change_no_text(sampling, smollm2, converted):
    flags = [
        "-m",
        converted(smollm2, "q8_0"),
        "--raw",
        "-p",
        f"{STORY}\n" * 3,
        "-n",
        60,
        *sampling,
    ]
    plain, log = run_tenon(*flags, "--draft-max", 0)
    assert "from drafts" not in log
    for drafting in ([], ["-md", converted(smollm2, "q4_0")]):
        drafted, log = run_tenon(*flags, *drafting)
        assert drafted == plain
        assert "from drafts" in log


def test_a_real_mixture_of_experts_answers(tenon, tmp_path):
    name = "ibm-granite/granite-3.1-1b-a400m-instruct"
    folder = Path(
        snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"])
    )
    path = tmp_path / "granite.gguf"
    tenon("convert", folder, path, "q8_0")
    printed, _ = run_tenon(
        "-m", path, "-p", "What is the capital of France?", "-n", 16, "--temp", 0
    )
    path.unlink()
    assert "Paris" in printed
