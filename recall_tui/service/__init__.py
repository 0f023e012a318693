"""The process that the bridge starts: it records, keeps the engine warm, and serves the other front ends."""
