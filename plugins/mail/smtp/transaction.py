"""One message, from MAIL to its answer: judged, then refused, kept or handed on.

Recipients whom the policy treats alike form a batch, with one verdict and one delivery. SMTP has
one reply for a whole message, so it allows one batch; LMTP has a reply for each recipient.
"""

import logging
import ssl
from collections.abc import Callable, Hashable, Mapping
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
        answers: dict[int, Reply] = {}
        verdicts = await self._judge.run(len(raw), self._verdicts, raw)
        for batch, verdict in zip(self._batches.values(), verdicts, strict=True):
            outcomes = await self._act(batch, raw, verdict, trace(verdict))
            answers.update(zip(batch.recipients, outcomes, strict=True))
        return [answers[place] for place in range(len(answers) if self._setup.options.lmtp else 1)]

    def close(self) -> None:
        for batch in self._batches.values():
            batch.delivery.close()

    def _context(self, recipients: list[EnvelopeAddress]) -> Context:
        addresses = tuple([recipient.address for recipient in recipients])
        return Context(
            Channel.MAIL, client=self._client, sender=self._sender.address, recipients=addresses
        )

    def _verdicts(self, raw: bytes) -> list[Verdict]:
        context = self._context(self.recipients)
        if len(self._batches) == 1:
            return [self._judge.mail(raw, context)]
        each = self._judge.mail_each(raw, context)
        # A batch's recipients differ only if the policy has changed since RCPT.
        return [
            max(
                (each[recipient.address] for recipient in batch.recipients.values()),
                key=lambda verdict: verdict.action.strictness,
            )
            for batch in self._batches.values()
        ]

    async def _act(self, batch: _Batch, raw: bytes, verdict: Verdict, trace: bytes) -> list[Reply]:
        recipients = list(batch.recipients.values())
        if verdict.blocks:
            if not self._setup.options.after_queue:
                return [replies.refusal(verdict)] * len(recipients)
            verdict = replace(verdict, action=Action.QUARANTINE)
        stamp = Stamp(verdict, self._judge.policy.settings.shadow)
        message = await self._judge.run(len(raw), stamp.on, raw, trace)
        if verdict.action is Action.QUARANTINE:
            outcomes = [await self._hold(message, verdict, recipients)] * len(recipients)
        else:
            outcomes = await batch.delivery.send(message)
            if not self._setup.options.lmtp:
                outcomes = [await self._single_reply(outcomes, message, verdict, recipients)] * len(
                    recipients
                )
        return [replies.with_reference(outcome, verdict) for outcome in outcomes]

    async def _single_reply(
        self,
        outcomes: list[Reply],
        message: bytes,
        verdict: Verdict,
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
        if len(failed) == len(recipients):
            return outcomes[0]
        # Neither 250 nor 550 is true, and we send no bounces: the refused copies are kept.
        log.warning("The mailbox server refused %s for some of its recipients", verdict.reference)
        return await self._hold(message, replace(verdict, rule="refused by the mailbox"), failed)

    async def _hold(
        self, message: bytes, verdict: Verdict, recipients: list[EnvelopeAddress]
    ) -> Reply:
        envelope = kept_envelope(self._sender, recipients, self._origin)
        store, route = self._setup.runtime.store, self._setup.route
        return await hold(store, message, verdict, self._context(recipients), envelope, route)
