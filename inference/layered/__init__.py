"""The editor's renderer: a depth grid, its mirror image and a proxy skull, blended in 2D."""
