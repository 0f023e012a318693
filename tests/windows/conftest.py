from tests.ui.conftest import english, tui  # noqa: F401
