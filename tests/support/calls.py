"""Tool calls that only the tests' scripts make, and a look into what the model was shown."""

import re

from recall_tui.demo.script import Call, bash


def background_job(command):
    return bash(command, run_in_background=True)


def needs_approval(command):
    """DSH asks first, unless the session already has full access."""
    return bash(command, sandbox_permissions="danger-full-access", justification="It has to leave the sandbox.")


def question(text, *options, multiple=False):
    asked = {"id": "q1", "question": text, "options": [{"label": label} for label in options], "multi_select": multiple}
    return Call("ask_user_question", {"questions": [asked]})


def mentions(request, text):
    """Counts the user's messages in a request to the model that have `text` as whole lines."""
    pattern = re.compile(f"^{re.escape(text)}$", re.MULTILINE)
    return sum(len(pattern.findall(message.text)) for message in request.messages if message.role == "user")
