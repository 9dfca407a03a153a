"""Parsing a head crop into classes."""
