"""Bytes to documents to topics. Knows nothing of sockets or policies."""
