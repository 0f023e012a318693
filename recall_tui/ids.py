"""The id of a step, on which the recorder and the reader of DSH's log must agree."""


def step_id(assistant_message: str, call: str) -> str:
    """The model chooses a call's id and may repeat it. DSH's id of the message is unique, and forks keep both."""
    import hashlib

    key = f"{assistant_message}\0{call}".encode(errors="replace")
    return hashlib.sha1(key, usedforsecurity=False).hexdigest()[:12]
