"""Figures, data and films. The menu and the command line both export through here.

Each export is a generator that yields the share of its work that is done. Closing it early
cancels the export and leaves no file.
"""
