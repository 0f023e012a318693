"""A store's SQLite catalog: its snapshots and operations, and the timeline's tables that follow from them."""
