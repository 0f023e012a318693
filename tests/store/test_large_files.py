"""The versions of a large file end as deltas, and previews leave no copies of it."""

import random

import pytest
from gitdb.fun import apply_delta_data, msb_size

from recall_tui.snapshots.storage import delta, healing, pruning, repacking, rewriting, upkeep
from recall_tui.snapshots.storage.large_records import LARGE
from tests.restore.project import Project, git

MIB = 1 << 20


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path, watched=False)
    for name, value in project.environment.items():
        monkeypatch.setenv(name, value)
    yield project
    project.close()


def edited(chance, data):
    """It overwrites, inserts, removes or moves some bytes."""
    at, length = chance.randrange(len(data) + 1), chance.choice([1, 100, 5000])
    return chance.choice(
        [
            data[:at] + chance.randbytes(length) + data[at + length :],
            data[:at] + chance.randbytes(length) + data[at:],
            data[:at] + data[at + length :],
            data[at:] + data[:at],
        ]
    )


def versions_of(project, count, seed=1, name="large"):
    """Returns each snapshot with the file's content in it."""
    chance = random.Random(seed)
    content, taken = chance.randbytes(LARGE + MIB // 4), []
    for _ in range(count):
        (project.root / name).write_bytes(content := edited(chance, content))
        taken.append((project.snapshot(), content))
    return taken


def check(project, taken, name="large"):
    for snapshot, content in taken:
        assert git(project.store.git_dir, "cat-file", "blob", f"{snapshot.id}:{name}") == content
    project.fsck()


def packs(project):
    return {path.name: path.stat().st_mtime_ns for path in project.packs() if path.suffix == ".pack"}


@pytest.mark.parametrize("seed", range(40))
def test_a_delta_gives_the_version_back_and_is_small(seed):
    chance = random.Random(seed)
    pages = [bytes(4096), chance.randbytes(4096), b"a line that repeats\n" * 200]
    base = b"".join(chance.choice([*pages, chance.randbytes(4096), chance.randbytes(9000)]) for _ in range(200))
    version, piece = base, chance.choice([1 << 16, 1 << 20])
    for _ in range(seed % 8):
        version = edited(chance, version)

    encoded = bytes(delta.encode(base, len(version), (version[n : n + piece] for n in range(0, len(version), piece))))

    start, base_size = msb_size(encoded)
    start, size = msb_size(encoded, start)
    result = bytearray()
    apply_delta_data(base, len(base), encoded[start:], len(encoded) - start, result.extend)
    assert (base_size, size, result) == (len(base), len(version), version)
    assert len(encoded) < len(version) / 5
    assert delta.encode(base, len(base), [chance.randbytes(len(base))]) is None


def test_versions_end_as_deltas_that_gc_then_leaves_alone(project, monkeypatch):
    taken, sizes, install = versions_of(project, 6), [], healing.install
    before = project.store.size()
    monkeypatch.setattr(healing, "install", lambda store, pair: (sizes.append(store.size()), install(store, pair)))

    project.gc()

    assert project.store.size() < 1.2 * LARGE
    assert max(sizes) < before + 1.2 * LARGE
    packed = packs(project)
    project.snapshot({"small": "an edit"})
    project.gc()
    assert packed.items() <= packs(project).items()

    project.recall(taken[2][0])
    assert (project.root / "large").read_bytes() == taken[2][1]
    (project.root / "large").write_bytes(later := taken[2][1] + b"more")
    taken.append((project.snapshot(), later))
    upkeep.gc(project.store, thorough=False)
    assert project.store.size() < 1.2 * LARGE
    check(project, taken)


def test_deleting_the_base_takes_its_bytes_and_keeps_the_others_small(project):
    secret, rest = random.Random(0).randbytes(LARGE // 4), random.Random(1).randbytes(LARGE)
    (project.root / "large").write_bytes(secret + rest)
    first, taken = project.snapshot(), []
    for number in range(4):
        (project.root / "large").write_bytes(content := rest + b"%d" % number)
        taken.append((project.snapshot(), content))
    project.gc()
    assert 1.25 * LARGE < project.store.size() < 1.4 * LARGE

    project.delete_snapshots(first)

    assert project.store.size() < 1.1 * LARGE
    check(project, taken)


def test_versions_with_nothing_in_common_are_tried_once_and_start_anew(project, monkeypatch):
    taken, encode, tries = [*versions_of(project, 2), *versions_of(project, 2, seed=2)], delta.encode, []
    project.gc()
    monkeypatch.setattr(delta, "encode", lambda *arguments: tries.append(1) or encode(*arguments))

    project.gc()

    assert not tries
    assert project.store.size() < 2.3 * LARGE
    check(project, taken)


def test_a_wrong_delta_never_replaces_a_version(project, monkeypatch):
    taken, encode = versions_of(project, 2), delta.encode
    monkeypatch.setattr(delta, "encode", lambda base, size, _: encode(base, len(base), [bytes(base)]))

    with pytest.raises(Exception, match="damaged"):
        project.gc()

    check(project, taken)


def test_no_merge_writes_a_large_store_again(project, monkeypatch):
    monkeypatch.setattr(repacking, "BULKY", 50_000)
    for number in range(20):
        project.snapshot({str(number): random.Random(number).randbytes(60_000)})
    before = packs(project)

    project.gc()

    assert len(before.items() & packs(project).items()) >= 10
    assert len(after := packs(project)) <= 12
    project.gc()
    assert packs(project) == after


def test_a_snapshot_during_a_prune_keeps_what_it_relies_on(project, monkeypatch):
    first = project.snapshot({"a": "first"})
    project.put({"a": "only previewed so far"})
    project.propose(first)
    repacking.merge_small(project.store, repacking.BULKY)
    rewritten, taken = rewriting.rewritten, []
    monkeypatch.setattr(pruning.rewriting, "rewritten", lambda *a: taken.append(project.snapshot()) or rewritten(*a))

    project.gc()

    assert git(project.store.git_dir, "show", f"{taken[0].id}:a") == b"only previewed so far"
    project.fsck()


def test_previews_keep_only_the_present_copy_until_gc(project):
    first = project.snapshot({"stays": "text"})
    (project.root / "other").write_bytes(other := random.Random("other").randbytes(2 * MIB))
    for number in range(4):
        (project.root / "large").write_bytes(content := random.Random(number).randbytes(2 * MIB))
        project.propose(first)
        if number == 1:
            taken = project.snapshot(), content
        project.close()

    assert 6 * MIB < project.store.size() < 7 * MIB
    upkeep.gc(project.store, thorough=False)
    assert project.store.size() < 5 * MIB
    check(project, [taken, (last := project.snapshot(), content)])
    check(project, [(last, other)], "other")
