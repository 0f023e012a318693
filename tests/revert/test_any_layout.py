"""Reverts among random files, folders and links that take each other's places."""

import os
import random
from contextlib import closing

from tests.restore import disk, model
from tests.restore.examples import examples
from tests.restore.project import Project
from tests.revert.turns import begin, revert

EXAMPLES = examples(30)


def shuffle(project, chance, times):
    """Returns the texts that it wrote, which no file has had before."""
    written = set()
    for _ in range(times):
        path, text = "/".join(chance.choices("ab", k=chance.randint(1, 3))), chance.randbytes(8).hex().encode()
        old = chance.choice(sorted(project.read()) or [path])
        for above in model.lineage(path)[:-1]:
            if not model.is_folder(project.read().get(above)):
                project.put({above: disk.folder(chance.choice([0o755, 0o700]))})
        if (
            chance.random() < 0.3
            and old in project.read()
            and not (model.within(path, {old}) or model.within(old, {path}))
        ):
            project.put({path: None})
            os.rename(project.root / old, project.root / path)
        else:
            project.put(
                {
                    path: chance.choice(
                        [disk.file(text), disk.file(text, 0o755), disk.link_or_file(text), disk.folder(), None]
                    )
                }
            )
            written.add(text)
    return written


def test_the_last_turn_goes_whole_and_nothing_that_was_written_later_is_lost(tmp_path):
    for seed in range(EXAMPLES):
        (scratch := tmp_path / str(seed)).mkdir()
        with closing(Project(scratch, watched=seed % 2 == 1)) as project:
            chance = random.Random(seed)
            shuffle(project, chance, 6)
            original, running = project.read(), begin(project)
            for _ in range(2):
                with running.stepping():
                    shuffle(project, chance, 2)
            outcome = revert(project, running.end())
            assert project.read() == original, seed
            project.undo(outcome)

            later = shuffle(project, chance, 3)
            before, outcome = project.read(), revert(project, running.id)
            assert later & {item.data for item in before.values()} <= {item.data for item in project.read().values()}, (
                seed
            )
            project.undo(outcome)
            assert project.read() == before, seed
