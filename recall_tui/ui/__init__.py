"""The Textual app. It shows and asks; `recall_tui.recall` decides and acts."""

import os

# Textual reads this when it is imported. At its default of 60, a manifest that is ready would wait 16 ms for a frame.
os.environ.setdefault("TEXTUAL_FPS", "500")
