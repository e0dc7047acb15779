"""The one parser of mail addresses, in headers, envelopes and policies (RFC 5322 3.4).

An envelope is read as Postfix reads it: with all that a header may hold. Policies import this
module, so it loads nothing heavy.
"""

import re

_MARK = re.compile(r'\\.|[()"]', re.DOTALL)
_DECORATION = re.compile(r"[\s<>(:,;]")
_IN_BRACKETS = re.compile(r"<([^<>]*)>")
_IN_THE_OPEN = re.compile(r"(?<![^\s<>(),;:])[^\s<>(),;:@]+@[^\s<>(),;:]+")
#: Nearly every From field, which needs none of the care below.
_PLAIN_MAILBOX = re.compile(r'("[^"\\]*" ?|[^"\\()<>]*)<([\w.+=@-]+)>')
_ROUTE_OR_GROUP = re.compile(r"[^\[]*:")
_WORD = re.compile(r"\S+")
# Some clients leave the brackets out, and some put a name and a second pair inside.
_PATH = re.compile(r" *([^ <>]*<[^<>]*(?:<[^<>]*>[^<>]*)?>|[^ <>]+>?)(?= |\Z)")
_QUOTING = re.compile(r'\\(.)|"', re.DOTALL)


def masked(text: str) -> str:
    """A text of the same length, with spaces for comments and underscores for what is quoted."""
    pieces: list[str] = []
    done, opened, depth, quoted = 0, 0, 0, False
    for mark in _MARK.finditer(text):
        sign, is_inside = mark[0], quoted or depth
        if not is_inside:
            opened = mark.start()
        if sign == '"' and not depth:
            quoted = not quoted
        elif sign in "()" and not quoted:
            depth = max(depth + (1 if sign == "(" else -1), 0)
        if not (quoted or depth) and (is_inside or sign != ")"):
            pieces += text[done:opened], (" " if sign == ")" else "_") * (mark.end() - opened)
            done = mark.end()
    if quoted:
        pieces += text[done:opened], "_" * (len(text) - opened)
    return "".join(pieces) + ("" if quoted else text[done:])


def bare_address(text: str) -> str:
    """Without name, brackets, comments and source route. Letter case and quotes are kept."""
    if not _DECORATION.search(text):
        return text
    mask = masked(text)
    start, end = inner.span(1) if (inner := _IN_BRACKETS.search(mask)) else (0, len(mask))
    # A comment that is never closed runs to the end.
    if (comment := mask.find("(", start, end)) >= 0:
        end = comment
    if prefix := _ROUTE_OR_GROUP.match(mask, start, end):
        start = prefix.end()
    pieces: list[str] = []
    for word in _WORD.finditer(mask, start, end):
        if pieces and pieces[-1][-1] not in "@.," and word[0][0] not in "@.,;":
            pieces.append(" ")
        pieces.append(text[word.start() : word.end()])
    return "".join(pieces).strip(",;>")


def first_mailbox(field: str) -> tuple[str, str]:
    """The display name and the address. An address in the name is not the address."""
    if plain := _PLAIN_MAILBOX.fullmatch(field):
        return plain[1].strip(), plain[2]
    mask = masked(field)
    found = _IN_BRACKETS.search(mask) or _IN_THE_OPEN.search(mask) or _IN_BRACKETS.search(field)
    if not found:
        return field, ""
    name = field[: found.start()].strip() or field[found.end() :].partition(",")[0].strip("() ")
    return name, bare_address(field[found.start() : found.end()].strip("<>"))


def split_path(argument: str) -> tuple[str, str] | None:
    """The address and the parameters that follow `FROM:` or `TO:`. None if it is malformed."""
    if not (path := _PATH.match(masked(argument))):
        return None
    address = bare_address(argument[path.start(1) : path.end()])
    if re.search(r"[ <>(\\]", masked(address)):
        return None
    return address, argument[path.end() :]


def unquoted(address: str) -> str:
    return _QUOTING.sub(r"\1", address) if '"' in address or "\\" in address else address


def split_address(address: str) -> tuple[str, str]:
    """The local part and the domain, which is empty if there is none."""
    local, at, domain = address.rpartition("@")
    return (local, domain) if at else (address, "")


def onward_address(local: str) -> str:
    """Where Postfix sends a local part of its own: `a@b`, `b!a` and `a%b` all go to a@b."""
    if "@" in local:
        return local
    if "!" in local:
        host, _, rest = local.partition("!")
        return f"{rest}@{host}"
    rest, percent, host = local.rpartition("%")
    return f"{rest}@{host}" if percent else ""
