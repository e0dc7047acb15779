"""A verdict as `classify` prints it: for a program, or for a person."""

import json

import typer
from pydantic_core import to_json

from rubricator.classifier.result import Evidence
from rubricator.plugins.printable import printable
from rubricator.policies.verdict import Action, Verdict

_COLOURS = {
    Action.ALLOW: "green",
    Action.TAG: "yellow",
    Action.QUARANTINE: "magenta",
    Action.BLOCK: "red",
}


def as_json(
    name: str | int | float, verdict: Verdict, evidence: dict[str, list[Evidence]] | None
) -> str:
    line: dict[str, object] = {
        "action": verdict.action.value,
        "rule": verdict.rule,
    }
    if verdict.partial:
        line["partial"] = True
    if verdict.unscanned:
        line["unscanned"] = True
    if verdict.shadow_action:
        line |= {"shadow_action": verdict.shadow_action.value, "shadow_rule": verdict.shadow_rule}
    if verdict.unreadable:
        line["unreadable"] = verdict.unreadable
    if evidence is not None:
        line["links"] = verdict.result.link_topics if verdict.result else {}
        if verdict.lists:
            line["lists"] = verdict.lists
        if verdict.amendments:
            line["amendments"] = [each._asdict() for each in verdict.amendments]
        if verdict.neighbours:
            line["neighbours"] = [each._asdict() for each in verdict.neighbours]
        line["evidence"] = {
            topic: [{"kind": e.kind, "text": e.text, "weight": e.weight} for e in found]
            for topic, found in evidence.items()
        }
    head = json.dumps({"id": name, "topics": verdict.topics})
    return f'{head[:-1]}, "scores": {_scores_json(verdict.scores)}, {json.dumps(line)[1:]}'


def _scores_json(scores: dict[str, float]) -> str:
    # json.dumps takes longer over these numbers than all else that is done for a URL.
    quick = to_json(scores)
    return quick.decode() if quick.isascii() else json.dumps(scores)


def as_text(
    name: str | int | float, verdict: Verdict, evidence: dict[str, list[Evidence]] | None
) -> str:
    action = typer.style(f"{verdict.action:<5}", fg=_COLOURS[verdict.action], bold=True)
    topics = dict.fromkeys(verdict.matched + verdict.topics)
    found = ", ".join(_scored(topic, verdict) for topic in topics) or "no topic"
    notes = "".join(f"  ({note})" for note in _notes(verdict))
    lines = [f"{name}  {found}{notes}"]
    if evidence is not None:
        lines += _explanation(verdict, evidence)
    return f"{action}  " + "\n".join(map(printable, lines))


def _scored(topic: str, verdict: Verdict) -> str:
    return f"{topic} {verdict.scores[topic]:.2f}" if topic in verdict.scores else topic


def _notes(verdict: Verdict) -> list[str]:
    notes = [f"rule: {verdict.rule}"] if verdict.rule else []
    if verdict.shadow_action:
        notes.append(f"shadow mode: would {verdict.shadow_action}")
    if verdict.partial:
        notes.append("read in part")
    if verdict.unscanned:
        notes.append("could not be classified")
    return notes


def _explanation(verdict: Verdict, evidence: dict[str, list[Evidence]]) -> list[str]:
    if verdict.rule:
        lines = [f'  Decided by the rule "{verdict.rule}".']
    else:
        lines = [f"  Decided by the policy's {'on_error' if verdict.unscanned else 'default'}."]
    if verdict.unreadable:
        lines.append(f"  It was made unreadable, which counts against it: {verdict.unreadable}.")
    if verdict.lists:
        lines.append(f"  It is on the list {', '.join(verdict.lists)}.")
    for topic, present, number in verdict.amendments:
        who = f"Correction {number} says" if number else "Many corrections of similar documents say"
        lines.append(f"  {who} that it is {'' if present else 'not '}{topic}.")
    for topic, _, place, pages, of in verdict.neighbours:
        lines.append(f"  Its neighbours are {topic}: {pages} of {of} pages seen in its {place}.")
    for topic, found in evidence.items():
        lines.append(f"  {_scored(topic, verdict)}")
        lines += [f"    {e.weight:+6.2f}  {e.kind:<7}  {e.text}" for e in found]
    result = verdict.result
    if result and result.link_topics:
        counts = sorted(result.link_topics.items(), key=lambda entry: -entry[1])
        listed = ", ".join(f"{topic} {count}" for topic, count in counts)
        lines.append(f"  Topics of {result.link_count} links: {listed}")
    return lines
