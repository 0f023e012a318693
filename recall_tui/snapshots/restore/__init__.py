"""Going back: planning the steps, and taking them safely."""
