"""Long text, cut into pieces so that only those in view are parsed, coloured and wrapped."""
