"""Photo files, their colour and metadata, and atomic writes."""
