"""The snapshot engine. It knows files and git, and nothing of DSH."""
