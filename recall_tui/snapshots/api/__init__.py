"""The door to the snapshots. Other packages import only this, and the vocabulary in `model`, `paths` and `reasons`."""
