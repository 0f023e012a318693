"""Plans the changes that take a workspace back, and makes them safely."""
