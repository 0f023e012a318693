"""Everything that knows DSH: the client, the bridge and its installer."""
