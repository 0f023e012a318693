from tests.restore.conftest import scanned  # noqa: F401
from tests.ui.conftest import english, tui  # noqa: F401
