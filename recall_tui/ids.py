"""Names that are derived from DSH's ids, and on which separate processes must agree."""


def step_id(assistant_message: str, call: str) -> str:
    """The model chooses a call's id and may repeat it. DSH's id of the message is unique, and forks keep both."""
    import hashlib

    key = f"{assistant_message}\0{call}".encode(errors="replace")
    return hashlib.sha1(key, usedforsecurity=False).hexdigest()[:12]


def file_name(identifier: str) -> str:
    """An id may hold any character. `digest` in the bridge's `files.js` gives the same name."""
    import hashlib

    return hashlib.sha256(identifier.encode()).hexdigest()[:32]
