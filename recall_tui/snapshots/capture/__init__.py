"""Reading a workspace: what is in, what has changed, and its bytes."""
