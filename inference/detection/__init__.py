"""Finding faces, hands and earrings."""
