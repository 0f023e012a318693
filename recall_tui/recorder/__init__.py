"""The process that the bridge starts, and the way to its warm state."""
