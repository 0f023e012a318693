"""The store: git objects, the catalog, and their upkeep."""
