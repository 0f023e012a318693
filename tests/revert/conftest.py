from tests.restore.conftest import scanned  # noqa: F401
