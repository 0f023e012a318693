"""DSH's two HTTP APIs, behind one interface."""
