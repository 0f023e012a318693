"""Writes to the user's git repositories, as part of a restore's one journalled operation."""
