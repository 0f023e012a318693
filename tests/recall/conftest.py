import pytest

from tests.support.shell import Shell


@pytest.fixture
def shell(dsh, workspace):
    return Shell(dsh.home, workspace)
