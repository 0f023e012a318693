import pytest

pytest.register_assert_rewrite("tests.formats.history")

from tests.formats.history import SAMPLES, History  # noqa: E402


@pytest.fixture(params=sorted(path.stem for path in SAMPLES.glob("*.json")))
def history(request, tmp_path):
    return History(request.param, tmp_path)
