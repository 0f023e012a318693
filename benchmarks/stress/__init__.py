"""Many turns on a real DSH, while the recorder is killed and gc runs."""
