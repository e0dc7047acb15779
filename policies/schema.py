"""The policy file's format. Validation, the JSON Schema and the reference page all come from here.

Class docstrings and field descriptions are what users read.
"""

from functools import cache
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from rubricator.policies import fields as f
from rubricator.policies.context import Channel
from rubricator.policies.errors import unknown
from rubricator.policies.fields import about
from rubricator.policies.schedule import DAY
from rubricator.policies.verdict import Action

VERSION = "1"


class KeyProblem(ValueError):
    """Points at one key of the mapping that is being validated."""

    def __init__(self, key: str, text: str) -> None:
        super().__init__(text)
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    #: The key that a plain value or list stands for.
    shorthand: ClassVar[str] = ""
    #: Keys that may be left with nothing after them. A blank condition would widen its rule.
    may_be_blank: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @cache
    def known_keys(cls) -> frozenset[str]:
        return frozenset(field.alias or name for name, field in cls.model_fields.items())

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {cls.shorthand: data} if cls.shorthand and data is not None else data
        for key, value in data.items():
            if key not in cls.known_keys():
                raise KeyProblem(key, _misplaced(key, cls))
            if value is None and key not in cls.may_be_blank:
                raise KeyProblem(key, f"`{key}` has no value. Give it one, or check the indent.")
        return {key: value for key, value in data.items() if value is not None}


def _misplaced(key: str, section: type[Section]) -> str:
    if section is Rule and key in When.known_keys():
        return f"unknown key {key!r} for a rule. Put it under `when`."
    if section is When and key in Rule.known_keys():
        return f"unknown key {key!r} under `when`. Indent it as far as `when` itself."
    if ":" in key:
        return f"unknown key {key!r}. Put a space after the colon."
    return unknown("key", key, section.known_keys())


class Group(Section):
    """People or machines that rules can name together. Any one entry suffices."""

    clients: f.AnyNumber[f.ClientNetwork] = about("Addresses that connect.", ())
    users: f.AnyNumber[f.User] = about("Login names.", ())
    recipients: f.AnyNumber[f.MailAddress] = about("Envelope recipients.", ())
    senders: f.AnyNumber[f.MailAddress] = about("Envelope senders or From addresses.", ())


class NamedList(Section):
    """Hosts and URLs kept in files of their own. A plain path stands for `path`."""

    shorthand = "path"

    path: f.Several[f.Text] = about(
        "A file of domains or URLs, a hosts file, or a UT1 or squidGuard category folder. "
        "A relative path starts at the policy's folder."
    )
    topic: f.TopicName | None = about(
        "Pages and links on the list get this topic, with a score of 1.", None
    )


class Topics(Section):
    """What the document is about. A plain list stands for `any`."""

    shorthand = "any"

    any: f.Some[f.TopicName] = about("It has at least one of these.", ())
    all: f.Some[f.TopicName] = about("It has every one of these.", ())
    none: f.Some[f.TopicName] = about("None of these is assigned to it.", ())
    min_score: f.Fraction | None = about(
        "For `any` and `all`, a topic counts from this score up, assigned or not.", None
    )

    @model_validator(mode="after")
    def _check_use(self) -> Self:
        if not (self.any or self.all or (self.none and self.min_score is None)):
            raise ValueError("name topics under `any` or `all`, or under `none` with no score.")
        return self


class Links(Section):
    """What the document links to. A plain list stands for `any`."""

    shorthand = "any"

    any: f.Some[f.TopicName] = about("Enough links are on one of these topics.")
    min_count: f.Count = about("At least this many distinct links.", 1)
    min_share: f.Fraction = about("At least this share of the links judged.", 0.0)


class Period(Section):
    """A time of the week, by the wall clock, so it follows daylight saving."""

    days: f.Some[f.Days] = about(
        "Such as `mon-fri`, `sat` or `weekend`: the days on which it starts. Left out: all.", ()
    )
    start: f.Clock = about("Its first minute. Left out: midnight.", 0, alias="from")
    end: f.Clock = about(
        "When it is over: the next day, if earlier than `from`. Left out: midnight.",
        DAY,
        alias="to",
    )
    timezone: f.Zone | None = about("Left out: the policy's `timezone`.", None)

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.start == self.end:
            raise ValueError("`from` and `to` are the same. For whole days, leave both out.")
        return self


class When(Section):
    """Conditions, all of which must hold. Within one condition, any entry suffices."""

    channel: f.Some[f.ChannelName] = about("Left out: both.", ())
    topics: Topics | None = about("What it is about.", None)
    links: Links | None = about("What it links to.", None)
    group: f.Some[f.GroupName] = about("A name from `groups`.", ())
    client: f.Some[f.ClientNetwork] = about("The address that connects.", ())
    user: f.Some[f.User] = about("The login name, such as a proxy user's.", ())
    schedule: f.Several[Period] = about("When it arrives.", ())
    host: f.Some[f.Host] = about("Web: this host or a subdomain of it.", ())
    url: f.Several[f.Url] = about(
        "Web: this page or one below it, as `example.org/games`. With `=` in front, only it.",
        (),
    )
    list: f.Some[f.ListName] = about("Web: the host or URL is on this one of `lists`.", ())
    unread: f.Switch | None = about(
        "Web: there is no text to read, as in an image, a download or an undecrypted tunnel.", None
    )
    sender: f.Some[f.MailAddress] = about(
        "Mail: the envelope sender or the From address. `<>` is the sender of a bounce.", ()
    )
    recipient: f.Some[f.MailAddress] = about("Mail: the envelope recipient.", ())
    authenticated: f.Switch | None = about(
        "Mail: SPF, DKIM or DMARC passed for the domain of the address that `sender` matched "
        "(without `sender`, of the From address).",
        None,
    )
    spf: f.Some[f.CheckResult] = about("Mail: the SPF result; `none` if there is none.", ())
    dkim: f.Some[f.CheckResult] = about("Mail: the result of any DKIM signature.", ())
    dmarc: f.Some[f.CheckResult] = about("Mail: the DMARC result.", ())

    @property
    def reads_authentication(self) -> bool:
        return self.authenticated is not None or bool(self.spf or self.dkim or self.dmarc)

    @property
    def channels(self) -> frozenset[Channel]:
        channels = frozenset(self.channel or Channel)
        if self.host or self.url or self.list or self.unread is not None:
            channels &= {Channel.WEB}
        if self.sender or self.recipient or self.reads_authentication:
            channels &= {Channel.MAIL}
        return channels


class Rule(Section):
    """The first rule whose conditions hold decides."""

    may_be_blank = ("message",)

    name: f.Line = about("Shown in the log. Left out: `rule 1`, `rule 2` and so on.", "")
    when: When | None = about("Left out, the rule matches everything.", None)
    action: f.ActionName = about("A rule with `quarantine` applies to mail only.")
    message: f.Line = about("Shown on the block page and in the SMTP refusal.", "")
    subject_tag: f.Line | None = about('Replaces the policy\'s `subject_tag`; `""` for none.', None)
    shadow: f.Switch = about("Log what the rule would do, and go on to the next.", False)

    @model_validator(mode="after")
    def _check_action(self) -> Self:
        if self.action is Action.QUARANTINE and self.when and self.when.channels == {Channel.WEB}:
            raise KeyProblem("action", "only mail can be quarantined. For the web, use block.")
        return self


class NeverDecrypt(Section):
    """HTTPS sites that pass unopened, judged by host alone. A plain list stands for `hosts`."""

    shorthand = "hosts"

    hosts: f.AnyNumber[f.Host] | None = about(
        "With their subdomains. Left out: the banks, help lines and update servers in the presets.",
        None,
    )
    lists: f.AnyNumber[f.ListName] = about("Names from `lists`.", ())
    topics: f.AnyNumber[f.TopicName] = about(
        "Hosts that a list, or the model from the name alone, gives one of these topics.", ()
    )


class PolicyTest(Section):
    """A case that `rubricator policy check` runs. Shadow mode counts as if it acted."""

    name: f.Line = about("Shown if it fails.", "")
    channel: f.ChannelName | None = about(
        "Left out: mail if it has a sender, a recipient or a message file, else web.", None
    )
    url: f.Text = about("With no content beside it, it is judged as a bare URL.", "")
    title: f.Text = about("A title or subject for the model to read.", "")
    text: f.Text = about("A text for the model to read.", "")
    file: f.Text = about("An HTML, text or .eml file for the model to read.", "")
    topics: f.AnyNumber[f.TopicName] | None = about("Topics to assume; no model is loaded.", None)
    links: f.AnyNumber[f.TopicName] = about("With `topics`: the topic of each link.", ())
    unread: f.Switch = about("It is an image, a download or a tunnel.", False)
    client: f.ClientNetwork | None = about("The address that connects.", None)
    user: f.Text = about("The login name.", "")
    sender: f.Text = about("The sender's address.", "")
    recipient: f.Text = about("The recipient's address.", "")
    authenticated: f.Switch = about("SPF, DKIM and DMARC passed for the sender.", False)
    time: f.Moment | None = about(
        "Such as `2027-03-01 22:30`, in the policy's `timezone` or else UTC. Left out: now.", None
    )
    expect: f.ActionName = about("The action that it must get.")
    rule: f.Line = about("The name of the rule that must decide, or `default`.", "")

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if sum([self.topics is not None, bool(self.title or self.text), bool(self.file)]) > 1:
            raise ValueError("a test takes one of `topics`, `text` and `file`. Remove the others.")
        if self.links and self.topics is None:
            raise KeyProblem("links", "`links` needs `topics` beside it. Add `topics: []`.")
        return self


class PolicyFile(Section):
    """A Rubricator policy: which pages and messages are blocked, tagged or allowed."""

    may_be_blank = ("groups", "lists", "rules", "tests", "contact", "subject_tag", "message")

    version: f.Version = about("The version of this format.", VERSION)
    rules: tuple[Rule, ...] = about("Tried from the top.", ())
    default: f.ActionName = about(
        "When no rule matches. On the web, `quarantine` blocks.", Action.ALLOW
    )
    message: f.Line = about("Shown when `default` blocks.", "")
    on_error: f.ActionName = about(
        "For a document that could not be classified; it is marked as unscanned.", Action.TAG
    )
    contact: f.Line = about("Whom the block page tells people to ask.", "")
    subject_tag: f.Line = about(
        "Put in front of the subject of tagged mail. It breaks DKIM signatures.", ""
    )
    shadow: f.Switch = about("Log what the policy would do, and allow everything.", False)
    timezone: f.Zone | None = about("For schedules, such as `Europe/Berlin`.", None)
    trusted_servers: f.AnyNumber[f.Text] = about(
        "Mail servers whose Authentication-Results are believed, by the name that starts "
        "that header.",
        (),
    )
    groups: dict[str, Group] = about("By name.", {})
    lists: dict[str, NamedList] = about("By name.", {})
    never_decrypt: NeverDecrypt | None = about("What the proxy leaves encrypted.", None)
    tests: tuple[PolicyTest, ...] = about("Cases with the action that each must get.", ())
