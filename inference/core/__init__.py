"""Errors, array types, faces and poses, crop transforms, and image operations."""
