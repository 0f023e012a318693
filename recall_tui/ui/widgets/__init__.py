"""Building blocks that know nothing of sessions or snapshots."""
