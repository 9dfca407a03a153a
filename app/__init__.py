"""The command line, the main window and the worker."""
