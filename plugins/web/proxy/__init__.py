"""The filtering proxy: a mitmproxy addon, and the service that embeds it."""
