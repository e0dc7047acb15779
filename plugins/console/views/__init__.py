"""One function for each page or action. Each blocks, and serves both the page and the API."""
