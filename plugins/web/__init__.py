"""The web front ends, a proxy and an ICAP server, and the gate that both put pages through."""
