"""The mail front ends: SMTP and LMTP, milter and spamd."""
