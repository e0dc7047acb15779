"""Users' corrections, and the sketches of documents by which they are matched."""
