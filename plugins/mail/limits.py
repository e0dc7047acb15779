"""What one worker's mail front ends will take."""

from rubricator.plugins.settings.mail import MAX_MESSAGE_MEGABYTES

MEGABYTE = 1 << 20

MAX_MESSAGE_BYTES = MAX_MESSAGE_MEGABYTES * MEGABYTE

#: Postfix's own limit; RFC 5321 4.5.3.1.8 asks for 100.
MAX_RECIPIENTS = 1000
