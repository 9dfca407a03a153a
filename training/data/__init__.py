"""From folders of photos to shards."""
