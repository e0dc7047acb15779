"""Short ways to load a policy and put a case to it."""

from textwrap import dedent

from rubricator.classifier.result import Result
from rubricator.policies.context import Channel, Context
from rubricator.policies.loading import parse_policy
from rubricator.policies.verdict import Stage

TOPICS = ("adult", "gambling", "games", "health", "news", "finance", "spam", "phishing")


def load(text, path=None):
    return parse_policy(dedent(text), TOPICS, path)


def one_rule(when, head="", path=None):
    """A policy that blocks what meets `when`."""
    return load(f"{head}\nrules: [{{action: block, when: {{{when}}}}}]", path)


def result(*assigned, links=(), **scores):
    counts = {topic: links.count(topic) for topic in links}
    everything = dict.fromkeys(TOPICS, 0.01) | dict.fromkeys(assigned, 0.9) | scores
    return Result(everything, assigned, counts, len(links))


def web(url="https://example.net/", **more):
    return Context(Channel.WEB, url, **more)


def mail(sender="ann@example.net", *recipients, **more):
    return Context(
        Channel.MAIL, sender=sender, recipients=recipients or ("bo@example.org",), **more
    )


def decide(policy, context, found=None, stage=Stage.CONTENT):
    return policy.decide(policy.scopes(context), stage, found or result())


def blocks(policy, context, found=None):
    return decide(policy, context, found).blocks


def early(policy, context, found=None):
    """The action before any content; None if the content must decide."""
    verdict = decide(policy, context, found, Stage.URL)
    return verdict.action if verdict.stage is Stage.URL else None
