"""The trained model: its parts, its folder, and classifying with it."""
