"""The two model APIs that DSH speaks: Anthropic's Messages from 0.2 on, OpenAI's chat completions before."""

import json
import uuid
from base64 import b64decode
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from recall_tui.demo.script import Call

USAGE = {"input_tokens": 10, "output_tokens": 10, "prompt_tokens": 10, "completion_tokens": 10}


class ChatMessage(NamedTuple):
    role: str
    text: str  # It leaves tool results out.
    images: list[bytes]
    calls_tool: bool


def parse_message(message: dict[str, Any]) -> ChatMessage:
    content = message.get("content") or ""
    blocks: list[Any] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    encoded = [
        block["source"]["data"] if block["type"] == "image" else block["image_url"]["url"].partition(",")[2]
        for block in blocks
        if block["type"] in ("image", "image_url")
    ]
    return ChatMessage(
        role=message["role"],
        text="\n".join(block["text"] for block in blocks if block["type"] == "text"),
        images=[b64decode(data) for data in encoded],
        calls_tool=bool(message.get("tool_calls")) or any(block["type"] == "tool_use" for block in blocks),
    )


def messages_events(parts: Iterable[str | Call]) -> Iterator[str]:
    """`parts` is any number of pieces of text, then any number of calls."""

    def event(kind: str, **fields: object) -> str:
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    yield event("message_start", message={"id": _new_id(), "role": "assistant", "content": [], "usage": USAGE})
    index, stop_reason = -1, "end_turn"
    for part in parts:
        if isinstance(part, str):
            if index < 0:
                index = 0
                yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
            yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": part})
        else:
            if index >= 0:
                yield event("content_block_stop", index=index)
            index, stop_reason = index + 1, "tool_use"
            block = {"type": "tool_use", "id": _new_id(), "name": part.tool, "input": {}}
            yield event("content_block_start", index=index, content_block=block)
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
            yield event("content_block_delta", index=index, delta=delta)
    yield event("content_block_stop", index=index)
    yield event("message_delta", delta={"stop_reason": stop_reason}, usage=USAGE)
    yield event("message_stop")


def completion_events(parts: Iterable[str | Call]) -> Iterator[str]:
    def event(delta: dict[str, object], finish: str | None = None) -> str:
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": USAGE if finish else None}
        return f"data: {json.dumps(chunk)}\n\n"

    finish, indexes = "stop", count()
    for part in parts:
        if isinstance(part, str):
            yield event({"content": part})
        else:
            finish = "tool_calls"
            function = {"name": part.tool, "arguments": json.dumps(part.arguments)}
            yield event(
                {"tool_calls": [{"index": next(indexes), "id": _new_id(), "type": "function", "function": function}]}
            )
    yield event({}, finish)
    yield "data: [DONE]\n\n"


def _new_id() -> str:
    return f"id_{uuid.uuid4().hex}"
