"""HTML to text and links, in one compiled pass."""
