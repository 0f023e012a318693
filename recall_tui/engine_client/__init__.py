"""Reaches the service's warm engine, or runs one in this process when no service answers."""
