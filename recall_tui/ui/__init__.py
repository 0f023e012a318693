"""The Textual app. It shows and asks; `recall_tui.recall` decides and acts."""

import os

# Read when Textual is imported. At its 60 frames a second, a manifest that is ready would wait 16 ms for its frame.
os.environ.setdefault("TEXTUAL_FPS", "500")
