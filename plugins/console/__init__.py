"""The administrator's console: pages, the JSON API, health and metrics."""
