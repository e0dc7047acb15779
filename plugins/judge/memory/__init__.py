"""What the pages seen on a site were about, and what that says of its thin pages and pictures."""
