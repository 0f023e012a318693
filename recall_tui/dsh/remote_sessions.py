"""Sessions whose files are on another machine. DSH's API does not tell, so the bridge leaves a file for each."""

import hashlib

from recall_tui.locations import Home


def is_remote(home: Home, session: str) -> bool:
    return (home.root / "remote" / hashlib.sha256(session.encode()).hexdigest()[:32]).exists()
