"""`python -m benchmarks` times recall-tui beside its peers; `python -m benchmarks.stress` tries to break it."""
