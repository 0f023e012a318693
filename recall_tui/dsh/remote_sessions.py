"""Sessions whose files are on another machine. DSH's API does not tell, so the bridge leaves a file for each."""

from recall_tui.ids import file_name
from recall_tui.locations import Home


def is_remote(home: Home, session: str) -> bool:
    return (home.root / "remote" / file_name(session)).exists()
