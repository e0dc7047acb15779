"""HTML, MIME mail and plain text to documents. Reading takes linear time and never raises."""
