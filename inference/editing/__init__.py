"""What the user has done to a face: its edit and strokes, their heatmaps, and their file."""
