"""Functions of one pixel, written once, which run on the CPU's cores or on a GPU's."""
