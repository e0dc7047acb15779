"""The card and the licence notice of a user's model."""

from importlib.metadata import version

from rubricator.classifier.markdown import table
from rubricator.classifier.training.ordinary import CREDIT
from rubricator.classifier.training.own_topics import Trained
from rubricator.classifier.training.quality import ENOUGH_EXAMPLES, Quality

CARD, NOTICE = "README.md", "LICENSE"
COLUMNS = ("Topic", "Examples", "Precision", "Recall", "F1", "False alarms")


def quality_cells(quality: Quality) -> tuple[str, ...]:
    figures = (f"{each:.2f}" for each in (quality.precision, quality.recall, quality.f1))
    alarms = "" if quality.false_alarms is None else f"{quality.false_alarms:.1%}"
    return quality.topic, f"{quality.examples:,}", *figures, alarms


def remarks(trained: Trained) -> list[str]:
    """What a reader of the figures should know."""
    lines = []
    if few := [f"{each.topic} ({each.examples})" for each in trained.qualities if each.too_few]:
        lines.append(f"Too few examples: {', '.join(few)}. Give each {ENOUGH_EXAMPLES} or more.")
    if kept := [each.topic for each in trained.qualities if each.kept]:
        lines.append(
            f"The base model still decides {', '.join(kept)}, with the figures shown: a new fit "
            "was no better, or missed much that it finds. To use your examples all the same, give "
            "them to `rubricator learn`, choose another name for the topic, or pass --replace."
        )
    if replaced := trained.replaced:
        lines.append(f"The new fit replaces the base model's {', '.join(replaced)}.")
    if any(each.false_alarms is not None for each in trained.qualities):
        lines.append(
            "Precision counts false alarms on ordinary documents too. In "
            "traffic, where a topic is rarer, it will be lower, and a neighbouring subject may "
            "still get the topic. Give such documents the topic none, and try a rule with "
            "`shadow: yes` before it blocks."
        )
    if not trained.training.add:
        lines.append("The model knows only these topics. With --add it keeps the shipped ones too.")
    return lines


def card_of(trained: Trained) -> str:
    training = trained.training
    scheme = training.neighbours.scheme if training.neighbours else "base"
    paragraphs = [
        "# A Rubricator model",
        f"`rubricator train` {version('rubricator')} made it from {trained.documents:,} documents, "
        f"with the representation `{training.features.representation}` and the neighbour scheme "
        f"`{scheme}`. Use it with `--model`. It holds hashes of terms, and no passage of text.",
        f"Its topics: {', '.join(trained.model.topics)}.",
        "## Cross-validated quality",
        table(COLUMNS, map(quality_cells, trained.qualities)),
        "False alarms are the share of a sample of ordinary documents that got the topic.",
        *remarks(trained),
        "## Licence",
        f"It contains {'all' if training.add else 'the word vectors'} of the model that it was "
        f"built on. `{NOTICE}` carries that model's notice and card: keep it with every copy.",
        *(() if training.closed else (CREDIT,)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def notice_of(trained: Trained) -> str:
    """The base model's notice, and its card for the credits that it gives."""
    files = (trained.training.base / name for name in (NOTICE, CARD))
    return "\n\n".join(file.read_text("utf-8") for file in files if file.exists())
