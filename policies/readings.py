"""The mailboxes that an envelope address may stand for.

Which domains a mail server takes for its own is not known here. So an address without a domain, or
with a route in it, has several readings, and the strictest of their verdicts holds.
"""

import re
from collections.abc import Iterable

from rubricator.classifier.reading.mail.addresses import onward_address, split_address
from rubricator.policies.normalise import plain_address
from rubricator.policies.patterns import Glob

#: Stands for every domain that no rule names (RFC 2606).
_OTHER_DOMAIN = "other.invalid"
_MAX_HOPS = 10
_FIRST_HOP = re.compile("[@%]")


class Readings:
    def __init__(self, recipients: Iterable[Glob], senders: Iterable[Glob] = ()) -> None:
        """A domain that is named only as a whole, and only for senders, is taken for another's."""
        self._by_local: dict[str, set[str]] = {}
        self._for_any = {_OTHER_DOMAIN}
        for pattern in [*recipients, *(each for each in senders if not each.text.startswith("*"))]:
            local, domain = split_address(pattern.text)
            named = self._for_any if "*" in local else self._by_local.setdefault(local, set())
            named.add(domain.replace("*", "x") or _OTHER_DOMAIN)

    def of_recipient(self, address: str) -> list[str]:
        """Postfix follows a route in the local part if the domain is one of its own."""
        address = plain_address(address)
        local, domain = split_address(address)
        readings = [address] if domain else []
        for _ in range(_MAX_HOPS):
            if not (onward := onward_address(local)):
                break
            readings.append(plain_address(onward))
            local, domain = split_address(readings[-1])
        else:
            # Too long to follow: it may end at its mailbox in any domain.
            local, domain = _FIRST_HOP.split(local.rpartition("!")[2], maxsplit=1)[0], ""
        if not domain or domain.startswith("[") or domain == "localhost":
            readings += self._at_each_domain(local)
        return readings

    def of_sender(self, address: str) -> list[str]:
        """Postfix rewrites a sender only if it has no domain."""
        if "@" in (plain := plain_address(address)) or not plain:
            return [plain]
        return [onward] if (onward := onward_address(plain)) else self._at_each_domain(plain)

    def _at_each_domain(self, local: str) -> list[str]:
        names = local, local.partition("+")[0]
        domains = self._for_any.union(*(self._by_local.get(name, ()) for name in names))
        return [f"{local}@{domain}" for domain in sorted(domains)]
