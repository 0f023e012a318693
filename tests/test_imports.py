import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import recall_tui


def test_no_files_import_each_other_in_a_circle():
    """The graph includes imports inside functions and under `TYPE_CHECKING`. A `CycleError` names the circle."""
    graph = grimp.build_graph("recall_tui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert {"recall_tui.ui.app", "recall_tui.snapshots.api.engine"} < set(TopologicalSorter(imports).static_order())


def test_nothing_outside_the_engine_holds_a_store():
    """The import rules cannot see a store that is reached through an attribute."""
    package = Path(recall_tui.__file__).parent
    outside = [path for path in package.rglob("*.py") if package / "snapshots" not in path.parents]
    reaching = {path.name for path in outside if re.search(r"(queries|engine|local\(\))\.stores?\b", path.read_text())}
    assert reaching == set()


def test_what_every_command_imports_brings_in_no_slow_library():
    slow = ["filelock", "git", "gitdb", "httpx", "psutil", "subprocess", "textual", "tomlkit", "websockets", "yaml"]
    check = f"import sys, recall_tui.cli.running; print([name for name in {slow} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"


def test_only_the_system_package_knows_the_platform():
    asking = re.compile(
        r"sys\.platform|os\.name\b|platform\.system|(has|get)attr\((os|signal|socket|stat|subprocess),"
        r"|(import|from) (ctypes|fcntl|msvcrt|_winapi|winreg|pwd|resource|termios)\b"
    )
    package = Path(recall_tui.__file__).parent
    found = {path.relative_to(package) for path in package.rglob("*.py") if asking.search(path.read_text("utf-8"))}
    assert {path.parts[0] for path in found} == {"system"}, found


def test_talking_to_dsh_does_not_import_httpxs_command_line():
    code = "import sys, recall_tui.dsh.transport; print('rich.console' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
