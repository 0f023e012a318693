"""The use cases that the TUI and the command line share."""
