"""How a patch is drawn: its rows, its syntax colour and its changed words."""
