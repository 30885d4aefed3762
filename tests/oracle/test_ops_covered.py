"""No op goes without an oracle."""

import importlib
from pathlib import Path

from graphs import COVERED


def test_every_op_has_an_oracle(graphs):
    for path in Path(__file__).parent.glob("test_ops_*.py"):
        importlib.import_module(path.stem)
    names = {graphs.library.tenon_op_name(number) for number in range(256)}
    # A custom op means what its plugin says.
    assert {name.decode() for name in names - {None, b"custom"}} == COVERED
