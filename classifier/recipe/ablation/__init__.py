"""What each part of the method earns, by cross-validation inside the training data."""
