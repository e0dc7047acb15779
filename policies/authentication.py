"""SPF, DKIM and DMARC results, from trusted servers' Authentication-Results headers (RFC 8601).

Anyone can write such a header. The trusted server must delete those that bear its name when mail
comes in (section 5). In case it does not, we read only the topmost run of them, up to the next
Received header, and take each method's results from the first header that reports it. A message may
have several signatures, so DKIM results in adjacent headers add up.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from rubricator.classifier.reading.mail.addresses import split_address
from rubricator.classifier.reading.mail.head import REST_OF_FIELD, head_size
from rubricator.policies.context import Authentication
from rubricator.policies.normalise import domains_of, plain_host

#: Far more than a server writes, even for a message with many signatures.
MAX_HEADER_BYTES = 16 * 1024
MAX_RESULTS = 50

#: The properties that name the domain which each method checked, the better one first.
_IDENTITIES = {
    "spf": ("smtp.mailfrom",),
    "dkim": ("header.d", "header.i"),
    "dmarc": ("header.from",),
}
METHODS = tuple(_IDENTITIES)

_FIELD = re.compile(rb"(?im)^(authentication-results|received)[ \t]*:(%b)" % REST_OF_FIELD)
_PAIR = re.compile(r"(?<![\w.-])([\w.-]+)(?:\s*/\s*\d+)?\s*=\s*(\S*)")


def read_results(
    message: bytes, trusted: Collection[str], *, is_bounce: bool = False
) -> tuple[Authentication, ...]:
    results: list[Authentication] = []
    begun, previous_end = False, 0
    for field in _FIELD.finditer(message, 0, head_size(message)):
        if field[1].lower() == b"received":
            if begun:
                break
            continue
        if len(field[2]) > MAX_HEADER_BYTES:
            break
        server, *clauses = _without_asides(field[2].decode(errors="replace")).lower().split(";")
        if next(iter(server.split()), "") in trusted:
            is_next = begun and field.start() == previous_end + 1
            begun, previous_end = True, field.end()
            known = {result.method for result in results} - ({"dkim"} if is_next else set())
            results += [each for each in _results(clauses, is_bounce) if each.method not in known]
        if len(results) >= MAX_RESULTS:
            break
    return tuple(results[:MAX_RESULTS])


def _without_asides(value: str) -> str:
    """Drop comments and disarm quoted strings: a sender's own words appear in both."""
    kept, depth, quoted = [], 0, False
    for token in re.findall(r'\\.|[()"]|[^\\()"]+', value, re.S):
        if token == '"' and not depth:
            quoted = not quoted
        elif quoted:
            kept.append(re.sub(r"[\s;=]", "_", token))
        elif token == "(":
            depth += 1
        elif token == ")" and depth:
            depth -= 1
            kept.append(" ")
        elif not depth:
            kept.append(token)
    return "".join(kept)


def _results(clauses: Iterable[str], is_bounce: bool) -> Iterator[Authentication]:
    for clause in clauses:
        pairs = _PAIR.findall(clause)
        if pairs and pairs[0][0] in _IDENTITIES:
            (method, result), properties = pairs[0], dict(reversed(pairs))
            # A bounce has no sender, and only then does HELO stand in (RFC 7208 2.4).
            if method == "spf" and "smtp.helo" in properties and "smtp.mailfrom" not in properties:
                if not is_bounce:
                    continue
                properties["smtp.mailfrom"] = properties["smtp.helo"]
            identity = next((properties[p] for p in _IDENTITIES[method] if p in properties), "")
            yield Authentication(method, result, plain_host(split_address(identity)[1] or identity))


def vouches_for(results: Iterable[Authentication], address: str) -> bool:
    """Whether a check passed for the plain address's domain, or for one above it."""
    domains = set(domains_of(split_address(address)[1]))
    return any(found.result == "pass" and found.domain in domains for found in results)
