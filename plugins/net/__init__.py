"""Addresses, listening sockets, TLS and connected clients, for every front end."""
