"""An ICAP server (RFC 3507), through which Squid and its like ask for verdicts."""
