"""Stands in for `fork` on Windows: hands a function, with all that it has closed over, to a new Python."""

import builtins
import importlib
import io
import marshal
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path
from types import CellType, FunctionType

from _pytest.assertion import rewrite

_CHILD = "import pickle, sys; sys.path.insert(0, sys.argv[1]); pickle.load(sys.stdin.buffer)(sys.argv[2])"


class _Pickler(pickle.Pickler):
    """`pickle` sends a function by its name, which a lambda or an inner function lacks."""

    def reducer_override(self, value):
        if not (isinstance(value, FunctionType) and "<" in value.__qualname__):
            return NotImplemented
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return _function, (marshal.dumps(value.__code__), value.__module__, value.__defaults__, cells)


def _function(code, module, defaults, cells):
    names = vars(importlib.import_module(module))
    names.update({"@py_builtins": builtins, "@pytest_ar": rewrite})  # pytest's rewritten assertions use these.
    return FunctionType(marshal.loads(code), names, None, defaults, tuple(map(CellType, cells)))


def spawn(work):
    """`work` gets the path of a file to write. Returns the child's exit code, and what it wrote."""
    _Pickler(pickled := io.BytesIO()).dump(work)
    with tempfile.TemporaryDirectory() as folder:
        (report := Path(folder, "report")).touch()
        command = [sys.executable, "-c", _CHILD, Path(__file__).parents[2], report]
        return subprocess.run(command, input=pickled.getvalue()).returncode, report.read_bytes()
