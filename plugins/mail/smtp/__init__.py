"""The SMTP and LMTP daemon."""
