"""A page together with the pages around it, in a corpus that holds them. Nothing is fetched."""

from rubricator.classifier.neighbours.neighbourhood import (
    SCHEMES,
    Neighbourhood,
    read_struck_out,
)

__all__ = ["SCHEMES", "Neighbourhood", "read_struck_out"]
