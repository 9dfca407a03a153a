"""The generators, their block and operator, and their files."""
