"""The web front ends, a proxy and an ICAP server, and the gate that both put pages through."""

#: On stopping, responses under way get this many seconds. An event stream never ends by itself.
FINISH_SECONDS = 10
