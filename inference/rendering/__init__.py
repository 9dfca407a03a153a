"""Rasterizing and shading textured meshes, from one Warp source for the CPU and CUDA."""
