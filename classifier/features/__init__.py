"""From a document or a URL to numbers. Training and serving share all of it."""
