"""Files that were attached to a message come back in the draft, and are sent again."""

import hashlib
import os
import uuid
from pathlib import Path

import pytest

from recall_tui.dsh.model import DshError, File, FileRef
from tests.recall.test_unread import busy
from tests.support.programs import OLDEST
from tests.support.shell import Shell
from tests.support.waiting import until


def send_file(rig, session, folder, name="报告 v2.pdf"):
    data, request = os.urandom(3000), str(uuid.uuid4())
    (folder / "upload").write_bytes(data)
    rig.client.send(session, [File(name, str(folder / "upload")), "Read this"], request)
    return data, request


def test_a_file_comes_back_byte_for_byte_and_is_sent_again(any_dsh, workspace, tmp_path):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    if any_dsh.version == OLDEST:
        with pytest.raises(DshError, match="cannot take the file"):
            send_file(any_dsh, session, tmp_path)
        return
    data, request = send_file(any_dsh, session, tmp_path)
    message = any_dsh.message(session, request)
    any_dsh.idle(session)

    done = shell.json("recall", message.id, "--yes")
    [file] = done["draft"]["files"]
    assert (file["name"], Path(file["path"]).read_bytes()) == ("报告 v2.pdf", data)
    assert (done["notices"], done["draft"]["images"]) == ([], [])
    assert shell.json("send", done["session"], "--text", "Once more")["files"] == 1

    [again] = until(lambda: any_dsh.client.transcript(done["session"]).messages)
    assert again.blocks == (FileRef("报告 v2.pdf", f"sha256:{hashlib.sha256(data).hexdigest()}"), "Once more")
    any_dsh.idle(done["session"])


def test_a_queued_message_stays_there_if_its_file_is_damaged(dsh, workspace, tmp_path):
    shell, session, hold = busy(dsh, workspace)
    data, _ = send_file(dsh, session, tmp_path)
    [message] = until(lambda: dsh.client.transcript(session).queued)
    [kept] = (dsh.home.dsh / "attachments").glob(f"v1/file-objects/*/{hashlib.sha256(data).hexdigest()}")
    kept.chmod(0o600)

    kept.write_bytes(b"damaged")
    assert "stays in the queue" in shell.run("recall", message.id, "--yes", code=3).err
    kept.write_bytes(data)
    [file] = shell.json("recall", message.id, "--yes")["draft"]["files"]

    assert Path(file["path"]).read_bytes() == data
    hold.release.set()
    dsh.idle(session)
