"""From one photo to textured meshes of its head."""
