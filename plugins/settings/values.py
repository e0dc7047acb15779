"""The text of a flag, variable or line of settings, turned into the type of its field."""

import math
from enum import Enum
from ipaddress import ip_network
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address, Network

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "off", "0"), False)


def is_list(annotation: Any) -> bool:
    return get_origin(annotation) is tuple


def item_type(annotation: Any) -> Any:
    """X, for a field of type X, `X | None` or `tuple[X, ...]`."""
    if is_list(annotation) or NoneType in get_args(annotation):
        return get_args(annotation)[0]
    return annotation


def convert(texts: list[str], annotation: Any, *, secret: bool, folder: Path) -> Any:
    """The field's value. Relative paths start from `folder`."""
    kind = item_type(annotation)
    if is_list(annotation):
        if not secret:
            texts = [part.strip() for text in texts for part in text.split(",")]
        return tuple(_convert_item(text, kind, folder) for text in texts if text)
    if len(texts) != 1:
        raise RubricatorError("give one value, not a list.")
    return _convert_item(texts[0], kind, folder)


def _convert_item(text: str, kind: Any, folder: Path) -> Any:
    if kind is str:
        return text
    text = text.strip()
    if kind is Path:
        return folder / Path(text).expanduser()
    if kind is Address:
        address = Address.parse(text)
        return Address(path=str(folder / address.path)) if address.path else address
    if kind is bool:
        return _choose(text, _TRUTHS)
    if kind in (int, float):
        return _number(text, kind)
    if kind == Network:
        return _network(text)
    if issubclass(kind, Enum):
        return _choose(text, {member.value: member for member in kind})
    raise TypeError(f"no setting can be of type {kind}")


def _choose(text: str, choices: dict[str, Any]) -> Any:
    if text.lower() not in choices:
        raise RubricatorError(f"{text!r} is not one of: {', '.join(choices)}.")
    return choices[text.lower()]


def _number(text: str, kind: type[int] | type[float]) -> float:
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf:
        whole = "whole " if kind is int else ""
        raise RubricatorError(f"{text!r} is not a {whole}number of 0 or more.")
    return number


def _network(text: str) -> Network:
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise RubricatorError(f"{text!r} is not a network, such as 10.1.0.0/16.") from None
