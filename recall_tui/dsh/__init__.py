"""Everything that knows DSH: the client, the bridge and its installer."""

import sys

# With click and rich installed, httpx imports its own command line, which takes longer than all the rest of it.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
