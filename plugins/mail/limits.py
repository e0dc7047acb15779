"""What one worker's mail front ends will take."""

MEGABYTE = 1 << 20

#: The largest providers stop at about 50 MB, encoding included.
MAX_MESSAGE_MEGABYTES = 64
MAX_MESSAGE_BYTES = MAX_MESSAGE_MEGABYTES * MEGABYTE

#: Postfix's own limit; RFC 5321 4.5.3.1.8 asks for 100.
MAX_RECIPIENTS = 1000
