from graphlib import TopologicalSorter

import grimp


def test_no_files_import_each_other_in_a_circle():
    """The graph includes imports inside functions and under `TYPE_CHECKING`. A `CycleError` names the circle."""
    graph = grimp.build_graph("recall_tui", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert {"recall_tui.ui.app", "recall_tui.snapshots.api.engine"} < set(TopologicalSorter(imports).static_order())
