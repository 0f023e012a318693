"""Going back: planning the changes, and taking them safely."""
