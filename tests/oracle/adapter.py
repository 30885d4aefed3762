"""Running ggml's programs on the adapter, and seeing that it did the work."""

import json
import os
import re
import subprocess
from pathlib import Path

ADAPTER = Path(os.environ["TENON"]).parent / "clients/ggml/.libs/libggml-tenon.so"
# As a program loads it without `tenon exec`.
ON_TENON = {
    "GGML_BACKEND_PATH": str(ADAPTER),
    "LLAMA_ARG_DEVICE": "Tenon",  # as --device
    "GGML_SCHED_DEBUG": "2",
}
# The scheduler's listing cuts an op's name at ten letters.
HEAVY_NODE = re.compile(r"\( *(MUL_MAT\w*|FLASH_ATTN|SOFT_MAX|SSM_\w+)\):.*?\[ *(\w+)")


def run_logged(*command: object, environment: dict | None = None) -> tuple[str, str]:
    """Gives stdout and stderr, and fails the test if the program fails."""
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | (environment or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout, done.stderr


def assert_ran_on_tenon(log: str, *ops: str) -> None:
    """By ggml's log, every product, attention and recurrence did, and these ops were among them."""
    placed = set(HEAVY_NODE.findall(log))
    assert {device for _, device in placed} == {"Tenon"}, placed
    assert {op for op, _ in placed} >= set(ops)
    assert "Tenon lacks" not in log


def tenon_exec(report: Path) -> list:
    return [os.environ["TENON"], "exec", "--report", report]


def assert_reported(report: Path, *ops: str) -> None:
    """No node was declined or left to the reference, and these ops ran."""
    counts = json.loads(report.read_text())
    assert counts["declined"] == []
    assert counts["ran"].keys() >= set(ops)
    assert all(name.startswith("cpu-") for devices in counts["ran"].values() for name in devices)
