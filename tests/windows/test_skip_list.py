import re

from tests.support.skips import LIST, TESTS, pattern


def test_every_name_in_the_list_belongs_to_a_test():
    known = [
        f"tests/{path.relative_to(TESTS).as_posix()}::{test}"
        for path in TESTS.rglob("test_*.py")
        for test in re.findall(r"(?m)^(?:async def |def |class )?([Tt]est\w+)", path.read_text(encoding="utf-8"))
    ]
    names = [name for system in ("windows", "wine") for listed in LIST[system].values() for name in listed]
    names += LIST["sample"]

    assert [name for name in names if not any(map(pattern(name.partition("[")[0]).fullmatch, known))] == []
    assert [folder for folder in LIST["folders"] if not (TESTS / folder).is_dir()] == []
