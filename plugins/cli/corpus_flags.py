"""Flags that say how labelled documents are read and represented, for `train` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _flag(panel: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel, **more)


LabelField = Annotated[
    str | None, _flag("Data", "NAME", "The field or column of the topics, if it has another name.")
]
IgnoreLabel = Annotated[
    list[str] | None, _flag("Data", "PATTERN", "Leave out labels such as 'draft-*'. Repeatable.")
]
Units = Annotated[
    str,
    _flag("Representation", "LIST", "What starts a unit, within which episodes are sought."),
]
ALL_UNITS = "sentence,block,heading,list-item,table-cell"
Language = Annotated[
    str, _flag("Representation", "NAME", "Of the stems: english, russian, german and so on.")
]
GramSize = Annotated[int, _flag("Representation", "N", "Characters in an N-gram.")]
Support = Annotated[
    float | None,
    _flag(
        "Representation",
        "N",
        "The units that must hold an episode: a number or, below 1, a share. Chosen if unset.",
    ),
]
EpisodeSize = Annotated[int, _flag("Representation", "N", "The most terms in an episode.")]
Depth = Annotated[int, _flag("Neighbours", "N", "How many links away a neighbour may be.", min=1)]
StruckOut = Annotated[
    Path | None, _flag("Neighbours", "FILE", "URLs, one a line, that are nobody's neighbour.")
]


def split_units(units: str) -> tuple[str, ...]:
    return tuple(units.lower().replace(",", " ").split())
