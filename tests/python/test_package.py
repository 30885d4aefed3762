import importlib.metadata
import re
import subprocess
import sys
from pathlib import Path

import tenon

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()
EXAMPLES = "\n".join(re.findall(r"(?s)```python\n(.*?)```", MANUAL))


def test_it_runs_on_its_own_libraries():
    names = [device.name for device in tenon.Context().devices]
    assert "reference" in names and any(name.startswith("cpu-") for name in names)
    loaded = set(
        re.findall(r"/\S*/(?:lib)?tenon[^/\s]*\.so\S*", Path("/proc/self/maps").read_text())
    )
    assert len(loaded) == 5
    assert all(Path(path).is_relative_to(Path(tenon.__file__).parent) for path in loaded)
    assert tenon.__version__ == importlib.metadata.version("tenon")


def test_the_manuals_examples_run(tmp_path, smollm2, minilm):
    (tmp_path / "model.gguf").symlink_to(smollm2[1])
    (tmp_path / "encoder.gguf").symlink_to(minilm[1])
    command = [sys.executable, "-W", "error", "-c", EXAMPLES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "Paris" in done.stdout


def test_a_type_checker_takes_the_examples_and_finds_a_mistake(tmp_path):
    (tmp_path / "examples.py").write_text(EXAMPLES + "model.chat('a', temperature='hot')\n")
    command = [sys.executable, "-m", "mypy", "--strict", "examples.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    errors = [line for line in done.stdout.splitlines() if ": error:" in line]
    assert len(errors) == 1 and "temperature" in errors[0], done.stdout
