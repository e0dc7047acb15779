"""Handing mail on to the next hop: an SMTP or LMTP server, or a Maildir."""
