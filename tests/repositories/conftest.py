from tests.restore.conftest import project, scanned, watched  # noqa: F401
