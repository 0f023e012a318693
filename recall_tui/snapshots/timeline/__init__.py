"""The one model of what happened and who did it: conversations, sessions, turns, steps and operations."""
