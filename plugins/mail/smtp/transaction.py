"""One message, from MAIL to its answer: judged, then refused, kept or handed on.

Recipients whom the policy treats alike, going by the envelope, form a batch with one delivery. SMTP
has one reply for a whole message, so it allows one batch; LMTP has a reply for each recipient.
A rule on the From address may yet part a batch, and each part is then delivered on its own.
"""

import logging
import ssl
from collections.abc import Callable, Hashable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace

from rubricator.plugins.mail import replies
from rubricator.plugins.mail.delivery.base import Delivery, EnvelopeAddress, NextHop, kept_envelope
from rubricator.plugins.mail.limits import MAX_RECIPIENTS
from rubricator.plugins.mail.quarantine.holding import hold
from rubricator.plugins.mail.replies import Reply
from rubricator.plugins.mail.smtp.syntax import Domains
from rubricator.plugins.mail.stamping import Stamp
from rubricator.plugins.runtime import Runtime
from rubricator.plugins.settings.mail import SmtpOptions
from rubricator.policies.context import Channel, Context
from rubricator.policies.verdict import Action, Verdict

log = logging.getLogger(__name__)

#: Each has a connection to the next hop, of which Postfix takes 100 at once.
MAX_BATCHES = 20


@dataclass(frozen=True)
class SmtpSetup:
    """What all of a worker's transactions share."""

    options: SmtpOptions
    runtime: Runtime
    next_hop: NextHop
    domains: Domains
    #: The next hop, as the quarantine records it.
    route: dict[str, str]
    hostname: str
    tls: ssl.SSLContext | None


@dataclass
class _Batch:
    delivery: Delivery
    #: By their place among all the transaction's recipients.
    recipients: dict[int, EnvelopeAddress] = field(default_factory=dict)


class Transaction:
    def __init__(
        self, setup: SmtpSetup, sender: EnvelopeAddress, client: str, origin: Mapping[str, str]
    ):
        self._setup = setup
        self._judge = setup.runtime.judge
        self._sender = sender
        self._client = client
        self._origin = origin
        self._batches: dict[Hashable, _Batch] = {}
        self.recipients: list[EnvelopeAddress] = []

    async def add(self, recipient: EnvelopeAddress) -> Reply:
        if recipient.address not in self._setup.domains:
            return replies.RELAY_DENIED
        if len(self.recipients) >= MAX_RECIPIENTS:
            return replies.TOO_MANY_RECIPIENTS
        audience = self._judge.audience(self._context([recipient]))
        batch = self._batches.get(audience)
        if batch is None:
            if len(self._batches) >= (MAX_BATCHES if self._setup.options.lmtp else 1):
                return replies.OTHER_POLICY
            delivery = self._setup.next_hop.begin(self._sender, self._origin)
            batch = self._batches[audience] = _Batch(delivery)
        reply = await batch.delivery.add(recipient)
        if reply.ok:
            batch.recipients[len(self.recipients)] = recipient
            self.recipients.append(recipient)
        elif not batch.recipients:
            self._batches.pop(audience).delivery.close()
        return reply

    async def finish(self, raw: bytes, trace: Callable[[Verdict], bytes]) -> list[Reply]:
        """The one reply of SMTP, or LMTP's reply for each recipient."""
        options = self._setup.options
        context = self._context(self.recipients)
        parts = await self._judge.run(len(raw), self._judge.mail_each, raw, context)
        can_refuse = not options.after_queue and (
            options.lmtp or all(verdict.blocks for verdict, _ in parts)
        )
        answers: dict[int, Reply] = {}
        for verdict, names in parts:
            theirs = {n: each for n, each in enumerate(self.recipients) if each.address in names}
            recipients = list(theirs.values())
            if verdict.blocks and can_refuse:
                outcomes = [replies.refusal(verdict)] * len(theirs)
            else:
                received = trace(verdict)
                outcomes = await self._act(theirs, raw, verdict, received)
                if not options.lmtp:
                    reply = await self._single_reply(outcomes, raw, verdict, received, recipients)
                    outcomes = [reply] * len(theirs)
                outcomes = [replies.with_reference(outcome, verdict) for outcome in outcomes]
            if not (options.lmtp or outcomes[0].ok):
                return outcomes[:1]
            answers.update(zip(theirs, outcomes, strict=True))
        return [answers[place] for place in range(len(answers) if options.lmtp else 1)]

    def close(self) -> None:
        for batch in self._batches.values():
            batch.delivery.close()

    def _context(self, recipients: list[EnvelopeAddress]) -> Context:
        addresses = tuple([recipient.address for recipient in recipients])
        return Context(
            Channel.MAIL, client=self._client, sender=self._sender.address, recipients=addresses
        )

    async def _act(
        self, recipients: dict[int, EnvelopeAddress], raw: bytes, verdict: Verdict, trace: bytes
    ) -> list[Reply]:
        if verdict.action in (Action.QUARANTINE, Action.BLOCK):
            return [await self._hold(raw, verdict, trace, [*recipients.values()])] * len(recipients)
        stamp = Stamp(verdict, self._judge.policy.settings.shadow)
        message = await self._judge.run(len(raw), stamp.on, raw, trace)
        for batch in self._batches.values():
            if batch.recipients == recipients:
                return await batch.delivery.send(message)
        with closing(self._setup.next_hop.begin(self._sender, self._origin)) as delivery:
            return await delivery.send_to([*recipients.values()], message)

    async def _single_reply(
        self,
        outcomes: list[Reply],
        raw: bytes,
        verdict: Verdict,
        trace: bytes,
        recipients: list[EnvelopeAddress],
    ) -> Reply:
        """One reply for what an LMTP server said of each recipient. A duplicate beats a loss."""
        failed = [
            recipient for recipient, each in zip(recipients, outcomes, strict=True) if not each.ok
        ]
        if not failed:
            return outcomes[0]
        if temporary := [each for each in outcomes if each.temporary]:
            return temporary[0]
        if len(failed) == len(self.recipients):
            return outcomes[0]
        # Neither 250 nor 550 is true, and we send no bounces: the refused copies are kept.
        log.warning("The mailbox server refused %s for some of its recipients", verdict.reference)
        refused = replace(verdict, rule="refused by the mailbox")
        return await self._hold(raw, refused, trace, failed)

    async def _hold(
        self, raw: bytes, verdict: Verdict, trace: bytes, recipients: list[EnvelopeAddress]
    ) -> Reply:
        if verdict.blocks:
            verdict = replace(verdict, action=Action.QUARANTINE)
        stamp = Stamp(verdict, self._judge.policy.settings.shadow, held=True)
        message = await self._judge.run(len(raw), stamp.on, raw, trace)
        envelope = kept_envelope(self._sender, recipients, self._origin)
        store, route = self._setup.runtime.store, self._setup.route
        return await hold(store, message, verdict, self._context(recipients), envelope, route)
