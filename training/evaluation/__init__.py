"""The papers' recognition protocols, and our own quality figures."""
