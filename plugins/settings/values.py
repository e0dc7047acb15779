"""What sections are made of. Like a policy's, each value is parsed from the text that was typed."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, ValidationInfo

from rubricator.classifier.errors import RubricatorError
from rubricator.plugins.net.address import Address
from rubricator.policies.fields import ClientNetwork, Member, parsed, scalar


class Options(BaseModel):
    """One section of the settings. Field descriptions are what `--help` shows."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    #: Its key in the file. Empty for the settings at the top.
    section: ClassVar[str]

    def check(self) -> None:
        """Raise RubricatorError if a daemon must not start with these values."""


def _path(value: object, info: ValidationInfo) -> Path:
    try:
        return _folder(info) / Path(scalar(value).strip()).expanduser()
    except RuntimeError:
        raise ValueError("the user named after ~ has no home folder. Write it in full.") from None


def _address(value: object, info: ValidationInfo) -> Address:
    try:
        address = Address.parse(scalar(value))
    except RubricatorError as error:
        raise ValueError(str(error)) from None
    return Address(path=str(_folder(info) / address.path)) if address.path else address


def _folder(info: ValidationInfo) -> Path:
    """Where a field's relative paths start. The context says so for each field."""
    return Path(info.context[info.field_name] if info.context else "")


def _number(kind: type[int] | type[float], text: str) -> float:
    try:
        if 0 <= kind(text) < math.inf:
            return kind(text)
    except ValueError:
        pass
    raise ValueError(f"{text!r} is not a {'whole ' if kind is int else ''}number of 0 or more.")


def _split(value: object) -> list[str]:
    texts = map(scalar, value if isinstance(value, list | tuple) else [value])
    return [item for text in texts for item in map(str.strip, text.split(",")) if item]


#: Kept as typed, spaces and all. It may be empty.
Verbatim = Annotated[str, PlainValidator(scalar)]
LocalPath = Annotated[Path, PlainValidator(_path)]
Endpoint = Annotated[Address, PlainValidator(_address)]
Whole = Annotated[int, parsed(partial(_number, int))]
Seconds = Annotated[float, parsed(partial(_number, float))]
#: A list, a repeated flag, or items separated by commas.
Listed = Annotated[tuple[Member, ...], BeforeValidator(_split)]
Networks = Listed[ClientNetwork]
