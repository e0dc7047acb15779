"""The shipped model's card. Only this package reads `test` splits, and nothing learns from it."""
