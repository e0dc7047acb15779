"""The kinds of value that the schema is made of: each is parsed from the string that was typed."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Annotated, Any, TypeVar
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    Field,
    GetJsonSchemaHandler,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
)

from rubricator.policies import patterns, schedule
from rubricator.policies.context import Channel
from rubricator.policies.errors import unknown
from rubricator.policies.verdict import Action

Member = TypeVar("Member")

#: For "topic", "group" and "list": the valid names, by their lower-case spelling.
Names = Mapping[str, Mapping[str, str]]

#: RFC 8601 section 2.7.
_RESULTS = ("pass", "fail", "softfail", "neutral", "none", "policy", "temperror", "permerror")
_YES, _NO = ("yes", "true", "on", "y", "1"), ("no", "false", "off", "n", "0")


def about(description: str, default: Any = ..., **more: Any) -> Any:
    return Field(default, description=description, **more)


def scalar(value: object) -> str:
    if isinstance(value, list | dict):
        raise ValueError("a single value is needed here. If it has a colon, put it in quotes.")
    return "" if value is None else str(value)


def _typed(value: object) -> str:
    if not (text := scalar(value).strip()):
        raise ValueError("the value is missing. Give one, or remove the entry.")
    return text


def parsed(parse: Callable[[str], object]) -> PlainValidator:
    return PlainValidator(lambda value: parse(_typed(value)))


def _shown(title: str, kind: str | list[str] = "string", **more: object) -> WithJsonSchema:
    return WithJsonSchema({"title": title, "type": kind, **more})


def chosen(kind: str, choices: Iterable[str]) -> PlainValidator:
    return parsed(lambda text: _look_up(kind, text, {str(choice): choice for choice in choices}))


def _defined(kind: str) -> PlainValidator:
    def parse(value: object, info: ValidationInfo) -> str:
        names: Names = info.context or {}
        return _look_up(kind, _typed(value), names[kind])

    return PlainValidator(parse)


def _look_up(kind: str, name: str, valid: Mapping[str, str]) -> str:
    if name.lower() not in valid:
        raise ValueError(unknown(kind, name.lower(), valid))
    return valid[name.lower()]


def _switch(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise ValueError(f"{text!r} is neither yes nor no. Write one of the two.")
    return text.lower() in _YES


def _fraction(text: str) -> float:
    if re.fullmatch(r"(\d*[.,])?\d+ ?%?", text):
        number = float(text.rstrip("%").replace(",", ".")) / (100 if "%" in text else 1)
        if number <= 1:
            return number
    raise ValueError(f"{text!r} is not a number from 0 to 1. Write it like 0.8 or 80%.")


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text):
        raise ValueError(f"{text!r} is not a count. Write a whole number, 1 or more.")
    return int(text)


def _line(value: object) -> str:
    # It ends up in headers and SMTP replies, where a line break would start something new.
    text = _typed(value) if value else ""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())


def _listed(value: object) -> object:
    if value == []:
        raise ValueError("this list is empty, so nothing can match it. Fill it, or remove it.")
    return value if isinstance(value, list) else [value]


def _split(value: object) -> object:
    if isinstance(value, str):
        value = [item for item in re.split("[,;]", value) if item.strip()]
    return value


class _OneOrMore:
    """Tells editors that a single value may stand for a list of one."""

    def __get_pydantic_json_schema__(self, core: Any, handler: GetJsonSchemaHandler) -> Any:
        several = handler(core)
        return {"anyOf": [several["items"], several]}


#: One value, or a list of at least one.
Several = Annotated[tuple[Member, ...], BeforeValidator(_listed), _OneOrMore()]
#: The same for values that hold no comma, so that `a, b` can only mean two.
Some = Annotated[Several[Member], BeforeValidator(_split)]
#: The same, but it may be empty.
AnyNumber = Annotated[tuple[Member, ...], BeforeValidator(_split), _OneOrMore()]

Text = Annotated[str, parsed(str), _shown("text")]
Line = Annotated[str, PlainValidator(_line), _shown("text")]
Switch = Annotated[bool, parsed(_switch), _shown("yes or no", ["boolean", "string"])]
Fraction = Annotated[float, parsed(_fraction), _shown("number from 0 to 1", ["number", "string"])]
Count = Annotated[int, parsed(_count), _shown("whole number", "integer", minimum=1)]
Version = Annotated[str, parsed(str), _shown("1", "integer", const=1)]

ActionName = Annotated[Action, chosen("action", Action), _shown("action", enum=list(Action))]
ChannelName = Annotated[Channel, chosen("channel", Channel), _shown("channel", enum=list(Channel))]
CheckResult = Annotated[str, chosen("result", _RESULTS), _shown("result", enum=list(_RESULTS))]
TopicName = Annotated[str, _defined("topic"), _shown("topic")]
GroupName = Annotated[str, _defined("group"), _shown("group name")]
ListName = Annotated[str, _defined("list"), _shown("list name")]

Host = Annotated[str, parsed(patterns.parse_host), _shown("host")]
Url = Annotated[patterns.UrlPattern, parsed(patterns.parse_url_pattern), _shown("URL pattern")]
MailAddress = Annotated[
    patterns.Glob, parsed(patterns.parse_address_pattern), _shown("address pattern")
]
User = Annotated[patterns.Glob, parsed(patterns.parse_user_pattern), _shown("name pattern")]
ClientNetwork = Annotated[
    patterns.Network, parsed(patterns.parse_network), _shown("IP address or network")
]

Zone = Annotated[ZoneInfo, parsed(schedule.parse_zone), _shown("time zone")]
Days = Annotated[frozenset[int], parsed(schedule.parse_days), _shown("day or span of days")]
Clock = Annotated[int, parsed(schedule.parse_clock), _shown("time of day", ["string", "integer"])]
Moment = Annotated[datetime, parsed(schedule.parse_moment), _shown("date and time")]
