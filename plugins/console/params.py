"""A request's parameters, whether they came in its path, its query, a form or JSON."""

import base64
import math
from collections.abc import Collection, Mapping
from typing import Any, Self

from aiohttp import web

from rubricator.classifier.errors import InputError

PAGE_SIZE = 50
MOST_ROWS = 1000
#: Within what databases take as a number.
LARGEST_NUMBER = 2**53
#: Bytes of an upload that a page carries along, since no page can fill in a file field.
LARGEST_KEPT = 16 << 20


class Params:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = values

    @classmethod
    async def read(cls, request: web.Request) -> Self:
        body: Any = {}
        if request.method == "POST" and request.body_exists:
            is_json = request.content_type == "application/json"
            try:
                body = await request.json() if is_json else await request.post()
            except (ValueError, LookupError, RecursionError):
                raise InputError("The request's body is not what its Content-Type says.") from None
            if not isinstance(body, Mapping):
                raise InputError("The request's body must be a JSON object.")
        return cls({**request.query, **body, **request.match_info})

    def text(self, name: str) -> str:
        value = self._values.get(name)
        if not isinstance(value, str | None):
            raise InputError(f"`{name}` must be text.")
        return (value or "").encode(errors="replace").decode()

    def refuse_others(self, *known: str) -> None:
        """A filter that was ignored would pass off the whole list as its result."""
        for name in self._values:
            if name not in known:
                raise InputError(f"There is no parameter `{name[:50]}`. Use: {', '.join(known)}.")

    def required(self, name: str) -> str:
        if not (value := self.text(name)):
            raise InputError(f"`{name}` is missing.")
        return value

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        value = self.text(name).lower() or default
        if value != default and value not in choices:
            raise InputError(f"`{name}` must be one of: {', '.join(choices)}.")
        return value

    def flag(self, name: str) -> bool:
        value = str(self._values.get(name) or "false").lower()
        if value not in ("true", "on", "1", "false", "off", "0"):
            raise InputError(f"`{name}` must be true or false.")
        return value in ("true", "on", "1")

    def number(self, name: str, most: int = LARGEST_NUMBER) -> float | None:
        if (value := self._values.get(name)) in (None, ""):
            return None
        try:
            number = float(str(value))
        except ValueError:
            number = math.nan
        if not 1 <= number <= most:
            raise InputError(f"`{name}` must be a number from 1 to {most}.")
        return number

    def whole(self, name: str, most: int = LARGEST_NUMBER) -> int | None:
        number = self.number(name, most)
        return None if number is None else int(number)

    def limit(self) -> int:
        return self.whole("limit", MOST_ROWS) or PAGE_SIZE

    def but(self, **values: Any) -> Self:
        return type(self)({**self._values, **values})

    def fields(self) -> dict[str, str]:
        """What a form must hold to send all this again."""
        texts = {name: self.text(name) for name, v in self._values.items() if isinstance(v, str)}
        return texts | self.kept_upload()

    def upload(self) -> tuple[str, bytes]:
        """The name and content of the file that was just chosen, or else of the one kept."""
        if isinstance(field := self._values.get("file"), web.FileField):
            field.file.seek(0)
            return field.filename, field.file.read()
        try:
            return self.text("kept_name"), base64.b64decode(self.text("kept"))
        except ValueError:
            raise InputError("The file was damaged on its way. Choose it again.") from None

    def kept_upload(self) -> dict[str, str]:
        name, content = self.upload()
        if not 0 < len(content) <= LARGEST_KEPT:
            return {}
        return {"kept_name": name, "kept": base64.b64encode(content).decode()}
