"""A real DSH with a scripted model, for the demo and the tests."""
