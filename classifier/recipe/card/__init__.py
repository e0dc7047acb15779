"""The shipped model's card. Only this package reads `test` splits, and nothing learns from it."""

from pathlib import Path

ABLATION = Path(__file__).with_name("ablation.json")
