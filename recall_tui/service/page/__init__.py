"""The dialog in DSH's page. The page draws what this package sends, and decides nothing."""
