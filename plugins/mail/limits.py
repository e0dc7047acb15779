"""What one worker's mail front ends will take."""

MEGABYTE = 1 << 20

#: The largest providers stop at about 50 MB, encoding included.
MAX_MESSAGE_MEGABYTES = 64
MAX_MESSAGE_BYTES = MAX_MESSAGE_MEGABYTES * MEGABYTE

#: Postfix's own limit; RFC 5321 4.5.3.1.8 asks for 100.
MAX_RECIPIENTS = 1000

#: Messages are read and written in pieces of this size, so that others get a turn between them.
PIECE_BYTES = 1 << 16

#: Of all large messages being received at once. Past it, their senders are told to come back.
MAX_HELD_BYTES = 4 * MAX_MESSAGE_BYTES

#: Past this, each new client takes the place of the one that has been silent longest.
MAX_CONNECTIONS = 2000
