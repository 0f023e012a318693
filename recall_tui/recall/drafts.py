"""A session's unsent message. It is on disk, so it survives quitting, and the browser is offered the same one."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from recall_tui.dsh import attachments, handover
from recall_tui.dsh.model import DshError, DshUnavailable, File, FileRef, Image, ImageRef, Message
from recall_tui.errors import Notice, RecallError, Refused, check_format, notice
from recall_tui.files import read_text, replacing, write_atomically, writing_to
from recall_tui.recall import images
from recall_tui.recall.context import Context
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder

VERSION = 1
MAX_FILE_BYTES = 1 << 30
_FILE_TYPE = "application/octet-stream"
# This is how DSH spells a command. A path such as /etc/hosts does not match.
_COMMAND = re.compile(r"/[a-z][a-z0-9_-]*(?=\s|$)", re.IGNORECASE)


class Attachment(NamedTuple):
    """An image or another file, of which the draft has its own copy."""

    name: str
    media_type: str
    path: str

    @property
    def is_image(self) -> bool:
        return self.media_type != _FILE_TYPE


Incoming = str | Image | File


class Draft(NamedTuple):
    session: str
    blocks: tuple[str | Attachment, ...] = ()
    revision: str = ""  # Every edit makes a new one. It is also the request id, which makes a retry idempotent.
    offered: bool = False  # The browser has been offered this draft.
    returned: tuple[str, ...] = ()  # These messages were taken out of the queue and added to it.

    @property
    def text(self) -> str:
        return "\n".join(block for block in self.blocks if isinstance(block, str))

    @property
    def attachments(self) -> list[Attachment]:
        return [block for block in self.blocks if isinstance(block, Attachment)]

    @property
    def images(self) -> list[Attachment]:
        return [each for each in self.attachments if each.is_image]

    @property
    def files(self) -> list[Attachment]:
        return [each for each in self.attachments if not each.is_image]


class Sent(NamedTuple):
    command: str = ""  # This is the slash command that DSH ran, or empty if a message was sent.
    remark: Notice | None = None  # This is the command's result, or a warning that DSH has no such command.


def load(context: Context, session: str) -> Draft:
    """Return the stored draft, or an empty one. A draft that was sent from the browser is gone."""
    folder = _folder(context, session)
    if not (text := read_text(folder / "draft.json")):
        return Draft(session)
    try:
        stored = json.loads(text)
        check_format(stored["version"], VERSION, folder)
        blocks = tuple(
            block if isinstance(block, str) else Attachment(block["name"], block["type"], str(folder / block["file"]))
            for block in stored["blocks"]
        )
        draft = Draft(session, blocks, stored["revision"], stored["offered"], tuple(stored.get("returned", ())))
    except (ValueError, KeyError, TypeError) as error:
        raise RecallError(
            "The draft in {path} is damaged.", "Copy what you need out of it, then delete it.", path=str(folder)
        ) from error
    if draft.offered and handover.sent_revision(context.home, session) == draft.revision:
        return discard(context, session)
    return draft


def set_text(context: Context, draft: Draft, text: str) -> Draft:
    """Store the edit. Unchanged text keeps its blocks; edited text takes the place of the first."""
    if text == draft.text:
        return draft
    first = next((place for place, block in enumerate(draft.blocks) if isinstance(block, str)), len(draft.blocks))
    attached = draft.attachments
    return _store(context, draft, [*attached[:first], *([text] if text else []), *attached[first:]])


def with_additions(draft: Draft, base: str, text: str) -> str:
    """`text` is an edit of `base`. Another process may have added a queued message meanwhile, which must stay."""
    added = draft.text.removeprefix(base) if draft.returned and draft.text.startswith(base) else ""
    return _paragraphs(text, added.removeprefix("\n\n"))


def append(context: Context, session: str, message: str, blocks: Sequence[Incoming]) -> Draft:
    """Add a message after what the draft holds. Adding the same one again does nothing."""
    draft = load(context, session)
    if message in draft.returned:
        return draft
    whole: list[Attachment | Incoming] = [*draft.blocks, *blocks]
    if draft.text:
        text = _paragraphs(draft.text, "\n".join(block for block in blocks if isinstance(block, str)))
        whole = [*(block for block in whole if not isinstance(block, str)), text]
    return _store(context, draft._replace(returned=(*draft.returned, message)), whole)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def attach(context: Context, draft: Draft, path: Path) -> Draft:
    """A file that is named or made like an image goes as one, so that the model sees it. Any other goes as a file."""
    path = _expanded(path)
    with images.reading(path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Refused(
                "{name} is larger than {limit:g} GiB.",
                "Write its path in the message instead.",
                name=path.name,
                limit=MAX_FILE_BYTES / 2**30,
            )
        is_image = images.seems_one(path)
    return _store(context, draft, [*draft.blocks, images.read(path) if is_image else File(path.name, str(path))])


def detach(context: Context, draft: Draft, index: int) -> Draft:
    """`index` counts in `draft.attachments`."""
    place = [place for place, block in enumerate(draft.blocks) if isinstance(block, Attachment)][index]
    return _store(context, draft, draft.blocks[:place] + draft.blocks[place + 1 :])


def export(attachment: Attachment, destination: Path) -> Path:
    """Copy the attachment to a file or into a folder. This never overwrites a file."""
    destination = _expanded(destination)
    if destination.is_dir():
        destination /= Path(attachment.name.replace("\\", "/")).name or Path(attachment.path).name
    try:
        with open(attachment.path, "rb") as source, destination.open("xb") as file:
            shutil.copyfileobj(source, file)
    except OSError as error:
        raise RecallError(
            "Cannot write {path}: {cause}.", "Choose another name.", path=str(destination), cause=error.strerror
        ) from error
    return destination


def _expanded(path: Path) -> Path:
    """`Path.expanduser` would raise for a name such as `~$report.docx`."""
    return Path(os.path.expanduser(path))


def send(context: Context, draft: Draft, *, steer: bool = False) -> Sent:
    """Run the draft if it is one of DSH's commands, or else send it. What was sent then leaves the draft.

    On failure the draft stays, and sending it again never repeats a message.
    """
    if not draft.text.strip() and not draft.attachments:
        raise RecallError("The draft is empty.", "Type a message first.")
    client = context.client()
    blocks = [block if isinstance(block, str) else _outgoing(block) for block in draft.blocks]
    if pictures := [block for block in blocks if isinstance(block, Image)]:
        images.check(pictures, client.image_limits(draft.session))
    line = draft.text.strip()
    command = found[0] if (found := _COMMAND.match(line)) else ""
    attached = [block for block in blocks if not isinstance(block, str)]
    result = client.run_command(draft.session, line, attached) if command else None
    if result is None:
        client.send(draft.session, blocks, draft.revision, steer=steer)
    with suppress(RecallError):  # The message has gone out, so this must not look like a failure to send it.
        _clear_sent(context, draft)
    if result is not None:
        return Sent(command, notice("{command}: {result}", command=command, result=result or notice("done")))
    if command:
        return Sent(remark=notice("DSH has no command {command}, so the agent got this as a message.", command=command))
    return Sent()


def _clear_sent(context: Context, sent: Draft) -> None:
    """A command or an upload can take minutes. What another process has stored meanwhile stays."""
    now = load(context, sent.session)
    text = "" if now.text == sent.text else now.text.removeprefix(f"{sent.text}\n\n")
    attached = [each for each in now.attachments if each not in sent.attachments]
    _store(context, now, [*attached, *filter(None, [text])])


def _outgoing(attachment: Attachment) -> Image | File:
    if attachment.is_image:
        return images.read(Path(attachment.path))._replace(name=attachment.name)
    if not os.access(attachment.path, os.R_OK):
        raise RecallError("The draft's copy of {name} is gone.", "Remove it from the draft.", name=attachment.name)
    return File(attachment.name, attachment.path)


def discard(context: Context, session: str) -> Draft:
    with suppress(OSError, RecallError):
        handover.withdraw(context.home, session)
    with suppress(OSError):  # This waits for a reader to let go, which the removal of the rest need not.
        moving.remove_file(_folder(context, session) / "draft.json")
    moving.remove_folder(_folder(context, session), ignore_errors=True)
    return Draft(session)


def sessions_with_drafts(context: Context) -> list[str]:
    return [unquote(path.parent.name) for path in context.home.drafts.glob("*/draft.json")]


def fetch_blocks(context: Context, session: str, message: Message, notices: list[Notice]) -> list[Incoming]:
    """Read the recalled message's content from the original session, because the fork may not serve its images."""
    blocks: list[Incoming] = []
    for block in message.blocks:
        if isinstance(block, str):
            blocks.append(block)
            continue
        if isinstance(block, FileRef) and (file := attachments.stored_file(context.home, block)):
            blocks.append(file)
            continue
        try:
            if isinstance(block, ImageRef):
                blocks.append(context.client().image(session, block))
                continue
        except DshUnavailable:
            raise
        except DshError:
            pass
        notices.append(notice("DSH could not hand back {name}, so the draft lacks it.", name=block.name))
    return blocks


def refill(context: Context, session: str, blocks: list[Incoming], notices: list[Notice]) -> Draft | None:
    try:
        return _write(context, Draft(session), blocks)  # An empty draft is stored too, so that a browser can switch.
    except RecallError as error:
        notices.append(notice("The message is not in the new draft, but still in the original: {cause}", cause=error))
        return None


def offer_to_browser(context: Context, draft: Draft, notices: list[Notice]) -> Draft:
    try:
        return _publish(context, draft._replace(offered=True))
    except (OSError, RecallError) as error:
        notices.append(notice("The browser was not given the draft: {cause}", cause=str(error)))
        return draft


def _store(context: Context, draft: Draft, blocks: Sequence[Attachment | Incoming]) -> Draft:
    return _write(context, draft, blocks) if blocks else discard(context, draft.session)


def _write(context: Context, draft: Draft, blocks: Sequence[Attachment | Incoming]) -> Draft:
    folder = _folder(context, draft.session)
    with writing_to(folder):
        context.home.make(folder)
        stored = tuple(_store_block(folder, block) for block in blocks)
        return _publish(context, draft._replace(blocks=stored, revision=str(uuid.uuid4())))


def _store_block(folder: Path, block: Attachment | Incoming) -> str | Attachment:
    if isinstance(block, File):
        path = folder / uuid.uuid4().hex  # Its own name is the user's text, and may not be unique.
        with open(block.path, "rb") as source, replacing(path, folder / f".{uuid.uuid4().hex}.tmp") as copy:
            shutil.copyfileobj(source, copy)
        sync_folder(folder)
        return Attachment(block.name, _FILE_TYPE, str(path))
    return _store_image(folder, block) if isinstance(block, Image) else block


def _store_image(folder: Path, image: Image) -> Attachment:
    # The file is named by its content, because the image's own name is the user's text and may not be unique.
    suffix = images.SUFFIXES.get(image.media_type, "")
    path = folder / (hashlib.sha256(image.data).hexdigest()[:16] + suffix)
    write_atomically(path, image.data)
    return Attachment(image.name, image.media_type, str(path))


def _publish(context: Context, draft: Draft) -> Draft:
    blocks = [
        block
        if isinstance(block, str)
        else {"name": block.name, "type": block.media_type, "file": os.path.basename(block.path)}
        for block in draft.blocks
    ]
    stored = {"version": VERSION, "revision": draft.revision, "offered": draft.offered, "blocks": blocks}
    stored["returned"] = draft.returned
    write_atomically(_folder(context, draft.session) / "draft.json", json.dumps(stored).encode())
    if draft.offered:
        offered = [handover.OfferedImage(each.name, each.media_type, Path(each.path)) for each in draft.attachments]
        handover.offer(context.home, draft.session, draft.revision, draft.text, offered)
    return draft


def _folder(context: Context, session: str) -> Path:
    return context.home.drafts / quote(session, safe="").replace(".", "%2E")
