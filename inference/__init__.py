"""Photo in, frame out. Nothing here imports Qt."""

from inference.core.environment import configure_libraries

configure_libraries()
