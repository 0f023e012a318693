"""The user's git repositories: reading their state into a snapshot, and working out what moved. Nothing here writes."""
