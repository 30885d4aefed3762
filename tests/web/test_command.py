"""The command under Node. COMMAND names tenon.js, and MODEL a GGUF of SmolLM2-Instruct."""

import json
import os
import signal
import time
from subprocess import PIPE, STDOUT, Popen

import pytest

MODEL = os.environ["MODEL"]


def start(*words, **streams):
    return Popen(["node", os.environ["COMMAND"], *words], **streams)


@pytest.mark.parametrize("errors", [None, STDOUT])
def test_a_slow_reader_gets_the_whole_output(errors):
    with start("inspect", "--json", MODEL, stdout=PIPE, stderr=errors) as command:
        command.stdout.peek()
        time.sleep(1)
        output = command.stdout.read()
    assert command.returncode == 0
    assert len(output) > 1 << 20  # far more than a pipe holds
    assert json.loads(output)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(number, tmp_path):
    with start("quantize", MODEL, tmp_path / "out.gguf", "q4_0") as command:
        while command.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.01)
        command.send_signal(number)
    assert command.returncode == -number
    assert not any(tmp_path.iterdir())


def test_an_interrupt_stops_a_reply_and_the_chat_goes_on():
    with start("run", "--cnv", "-m", MODEL, "--temp", "0", stdin=PIPE, stdout=PIPE) as command:
        command.stdin.write(b"Explain at length how bread is made.\n")
        command.stdin.flush()
        command.stdout.peek()
        command.send_signal(signal.SIGINT)
        output = command.communicate(b"/clear\nWhat is the capital of France?\n")[0]
    assert command.returncode == 0
    assert b"Paris" in output
    assert len(output) < 400
