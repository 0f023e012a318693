"""The pieces of DSH's JSON that all releases share, turned into the model and back."""

import json
import re
from base64 import b64encode
from collections.abc import Sequence

from recall_tui.dsh.errors import Json, array, string
from recall_tui.dsh.model import Answer, FileRef, Image, ImageLimits, ImageRef, Message, Question, Session

_CONTENT = re.compile(r"content|patch|diff|file_text|(old|new)_?(str|text)", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
SUMMARY_LENGTH = 200
# The first of these arguments that a tool call has is its summary in the transcript.
TELLING_ARGUMENTS = ("command", "file_path", "pattern", "path", "query", "url", "description", "question")


def session(row: Json, archived: set[str]) -> Session:
    values = (row.get("projections") or {}).get("values") or {}
    return Session(
        id=string(row["sessionId"]),
        title=string(values.get("title") or ""),
        cwd=string(row.get("cwd") or ""),
        updated=row["updatedAt"] / 1000,
        running=bool(row["running"]),
        archived=row["sessionId"] in archived,
        blank=bool(row.get("blank")),
        parent=string(row.get("parentSessionId") or "") or None,
        subagent=row.get("origin") == "subagent",
        working_directory=string(values.get("workingDirectory") or ""),
    )


def is_from_person(item: Json) -> bool:
    return bool(item["source"]["kind"] == "user")


def message(item: Json, time: float) -> Message:
    blocks = tuple(_block(block) for block in array(item["content"]))
    return Message(string(item["id"]), time, blocks, request=string(item["source"].get("rpcId", "")))


def _block(block: Json) -> str | ImageRef | FileRef:
    if block["type"] == "text":
        return string(block["text"])
    attachment = block.get("attachment") or {}
    if block["type"] == "image" and "attachmentId" in attachment:
        size, width, height = (int(attachment.get(key, 0)) for key in ("bytes", "width", "height"))
        name, media_type = string(attachment.get("name", "")), string(attachment["mediaType"])
        return ImageRef(name, media_type, size, width, height, handle=json.dumps(attachment))
    name = string(attachment.get("name") or block.get("name") or block["type"])
    return FileRef(name, string(attachment.get("attachmentId", "")))


def encode_block(block: str | Image) -> Json:
    if isinstance(block, str):
        return {"type": "text", "text": block}
    name = {"name": block.name} if block.name else {}
    return {"type": "image", "mediaType": block.media_type, "data": b64encode(block.data).decode(), **name}


def image_limits(limits: Json) -> ImageLimits:
    return ImageLimits(
        max_bytes=int(limits["maxImageBytes"]),
        max_count=int(limits["maxImagesPerMessage"]),
        max_total_bytes=int(limits["maxMessageImageBytes"]),
        max_side=int(limits.get("maxImageDimension", 0)) or None,
        max_pixels=int(limits.get("maxImagePixels", 0)) or None,
        media_types=tuple(string(name) for name in array(limits["mediaTypes"])),
    )


def questions(items: Json) -> tuple[Question, ...]:
    return tuple(_question(item) for item in array(items))


def _question(item: Json) -> Question:
    options = array(item.get("options") or [])
    descriptions = tuple(string(option.get("description") or "") for option in options)
    return Question(
        id=string(item["id"]),
        text=string(item["question"]),
        options=tuple(string(option["label"]) for option in options),
        multiple=bool(item.get("multiSelect")),
        detail=string(item.get("detail") or ""),
        header=string(item.get("header") or ""),
        descriptions=descriptions if any(descriptions) else (),
    )


def encode_answers(asked: Sequence[Question], answers: Sequence[Answer]) -> Json:
    """DSH wants one answer per question, in order, and takes typed text in place of a single choice."""
    given = {answer.question: answer for answer in answers}
    encoded = []
    for question in asked:
        answer = given.get(question.id, Answer(question.id))
        typed = {"custom": answer.text} if answer.text.strip() else {}
        selected = answer.selected if question.multiple or not typed else ()
        encoded.append({"id": question.id, "selected": selected, **typed})
    return {"answers": encoded}


def call_subject(arguments: str) -> str:
    """Sum up a tool call for the transcript. The arguments are the model's own text, so they can be anything."""
    try:
        fields = json.loads(arguments)
        fields = fields["questions"][0] if "questions" in fields else fields
        for key in TELLING_ARGUMENTS:
            if key in fields:
                return string(fields[key])
        return json.dumps(_without_content(fields), ensure_ascii=False)
    except (ValueError, TypeError, LookupError, RecursionError):
        return str(_without_content(arguments))


def _without_content(value: Json) -> Json:
    """A summary is never masked, so it leaves out what may be a file's content. A patch goes by its files."""
    if isinstance(value, dict):
        return {
            key: "…" if _CONTENT.search(key) and not _is_text(item) else _without_content(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(_without_content, value))
    return ", ".join(_PATCHED_FILE.findall(value)) or "…" if _is_text(value) else value


def _is_text(value: Json) -> bool:
    return isinstance(value, str) and "\n" in value


def one_line(text: str, length: int = SUMMARY_LENGTH) -> str:
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else line[: length - 1] + "…"
