"""Holding a page back until it can be judged. Nothing here knows of sockets or clocks."""

#: Long enough for nearly any page to show its text, short enough not to be taken for a fault.
HOLD_SECONDS = 1.0
HOLD_HELP = "Seconds to hold back a slow page while its text arrives."
