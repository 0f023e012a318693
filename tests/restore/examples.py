"""How many examples a random test tries."""

import os

from tests.support.skips import ON_WINDOWS

# Starting git takes many times as long on Windows. The few examples there cannot be expected to reach every case.
IS_SHORT_RUN = ON_WINDOWS and "RECALL_TUI_EXAMPLES" not in os.environ


def examples(usual, *, on_windows=1):
    return on_windows if IS_SHORT_RUN else int(os.environ.get("RECALL_TUI_EXAMPLES", usual))
