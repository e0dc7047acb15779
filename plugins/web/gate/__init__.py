"""Holding a page back until it can be judged. Nothing here knows of sockets or clocks."""
