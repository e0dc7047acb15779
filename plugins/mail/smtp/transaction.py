"""One message, from MAIL to its answer: judged, then refused, kept or handed on.

Recipients whom the policy treats alike form a leg, with one verdict and one delivery. SMTP has one
reply for a whole message, so it allows one leg; LMTP has a reply for each recipient.
"""

import logging
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.delivery.base import Delivery, NextHop, Party, kept_envelope
from rubricator.plugins.mail.limits import MAX_RECIPIENTS
from rubricator.plugins.mail.quarantine.holding import hold
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.smtp.options import SmtpOptions
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.stamping import Stamp
from rubricator.plugins.runtime import Runtime
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action, Verdict

log = logging.getLogger(__name__)

#: Each has a connection to the next hop, of which Postfix takes 100 at once.
MAX_LEGS = 20


@dataclass(frozen=True)
class Office:
    """What all of a worker's transactions share."""

    options: SmtpOptions
    runtime: Runtime
    next_hop: NextHop
    domains: Domains
    #: The next hop, as the quarantine records it.
    route: dict[str, str]


@dataclass
class _Leg:
    delivery: Delivery
    #: By their place among all the transaction's recipients.
    recipients: dict[int, Party] = field(default_factory=dict)


class Transaction:
    def __init__(self, office: Office, sender: Party, client: str, origin: Mapping[str, str]):
        self._office = office
        self._judge = office.runtime.judge
        self._sender = sender
        self._client = client
        self._origin = origin
        self._legs: dict[Hashable, _Leg] = {}
        self.recipients: list[Party] = []

    async def add(self, recipient: Party) -> Reply:
        if recipient.address not in self._office.domains:
            return replies.RELAY_DENIED
        if len(self.recipients) >= MAX_RECIPIENTS:
            return replies.TOO_MANY_RECIPIENTS
        audience = self._judge.audience(self._context([recipient]))
        leg = self._legs.get(audience)
        if leg is None:
            if len(self._legs) >= (MAX_LEGS if self._office.options.lmtp else 1):
                return replies.OTHER_POLICY
            delivery = self._office.next_hop.begin(self._sender, self._origin)
            leg = self._legs[audience] = _Leg(delivery)
        reply = await leg.delivery.add(recipient)
        if reply.ok:
            leg.recipients[len(self.recipients)] = recipient
            self.recipients.append(recipient)
        elif not leg.recipients:
            self._legs.pop(audience).delivery.close()
        return reply

    async def finish(self, raw: bytes, trace: Callable[[Verdict], bytes]) -> list[Reply]:
        """The one reply of SMTP, or LMTP's reply for each recipient."""
        answers: dict[int, Reply] = {}
        verdicts = await self._judge.run(len(raw), self._verdicts, raw)
        for leg, verdict in zip(self._legs.values(), verdicts, strict=True):
            outcomes = await self._act(leg, raw, verdict, trace(verdict))
            answers.update(zip(leg.recipients, outcomes, strict=True))
        return [answers[place] for place in range(len(answers) if self._office.options.lmtp else 1)]

    def close(self) -> None:
        for leg in self._legs.values():
            leg.delivery.close()

    def _context(self, recipients: list[Party]) -> Context:
        addresses = tuple([party.address for party in recipients])
        return Context(
            Channel.MAIL, client=self._client, sender=self._sender.address, recipients=addresses
        )

    def _verdicts(self, raw: bytes) -> list[Verdict]:
        context = self._context(self.recipients)
        if len(self._legs) == 1:
            return [self._judge.mail(raw, context)]
        each = self._judge.mail_each(raw, context)
        # A leg's recipients differ only if the policy has changed since RCPT.
        return [
            max(
                (each[party.address] for party in leg.recipients.values()),
                key=lambda verdict: verdict.action.strictness,
            )
            for leg in self._legs.values()
        ]

    async def _act(self, leg: _Leg, raw: bytes, verdict: Verdict, trace: bytes) -> list[Reply]:
        parties = list(leg.recipients.values())
        if verdict.blocks:
            if not self._office.options.after_queue:
                return [replies.refusal(verdict)] * len(parties)
            verdict = replace(verdict, action=Action.QUARANTINE)
        stamp = Stamp(verdict, self._judge.policy.settings.shadow)
        message = await self._judge.run(len(raw), stamp.on, raw, trace)
        if verdict.action is Action.QUARANTINE:
            outcomes = [await self._hold(message, verdict, parties)] * len(parties)
        else:
            outcomes = await leg.delivery.send(message)
            if not self._office.options.lmtp:
                outcomes = [await self._as_one(outcomes, message, verdict, parties)] * len(parties)
        return [replies.with_reference(outcome, verdict) for outcome in outcomes]

    async def _as_one(
        self, outcomes: list[Reply], message: bytes, verdict: Verdict, parties: list[Party]
    ) -> Reply:
        """One reply for what an LMTP server said of each recipient. A copy too many beats none."""
        failed = [party for party, each in zip(parties, outcomes, strict=True) if not each.ok]
        if not failed:
            return outcomes[0]
        if temporary := [each for each in outcomes if each.temporary]:
            return temporary[0]
        if len(failed) == len(parties):
            return outcomes[0]
        # Neither 250 nor 550 is true, and we send no bounces: the refused copies are kept.
        log.warning("The mailbox server refused %s for some of its recipients", verdict.reference)
        return await self._hold(message, replace(verdict, rule="refused by the mailbox"), failed)

    async def _hold(self, message: bytes, verdict: Verdict, parties: list[Party]) -> Reply:
        envelope = kept_envelope(self._sender, parties, self._origin)
        store, route = self._office.runtime.store, self._office.route
        return await hold(store, message, verdict, self._context(parties), envelope, route)
