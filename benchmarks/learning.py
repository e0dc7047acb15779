"""What corrections mend and what they harm: python -m benchmarks.learning --data DIR

Each source should be one that the model was not trained on. Its training split arrives in a
random order and the first errors are corrected, one by one; errors are then counted on its test
split, and harm on the test splits of all other sources. The background is rebuilt without it.
"""

import argparse
import random
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from benchmarks.support.data import load_mail
from benchmarks.support.table import print_table
from rubricator.classifier.corrections.background import Background
from rubricator.classifier.corrections.correction import CorrectedTopic, CorrectionScope
from rubricator.classifier.corrections.corrections import Corrections
from rubricator.classifier.corrections.origins import origin_of
from rubricator.classifier.corrections.sketch import sketch_of
from rubricator.classifier.document import Document, Kind
from rubricator.classifier.model.folder import SHIPPED
from rubricator.classifier.model.model import Model
from rubricator.classifier.reading.mail.message import read_mail
from rubricator.classifier.recipe.background import mail_background
from rubricator.classifier.recipe.sources import training_mail
from rubricator.classifier.result import THREATS, Result
from rubricator.plugins.judge.learning import HAM, SPAM

CORRECTIONS = 50
ORDERS = 3
SINGLES = 20


class Case(NamedTuple):
    document: Document
    result: Result
    spam: bool


class Trial:
    def __init__(self, model: Model, background: Mapping[Kind, Background]) -> None:
        self.model, self.background = model, background
        self.cuts = model.cuts(Kind.MAIL)

    def corrected(self, cases: Iterable[Case]) -> Corrections:
        corrected = [
            CorrectedTopic(
                Kind.MAIL,
                sketch_of(case.document),
                *said,
                CorrectionScope.MESSAGE,
                origin_of(case.document),
            )
            for case in cases
            for said in (SPAM if case.spam else HAM).items()
        ]
        return Corrections(corrected, self.background)

    def errors(self, corrections: Corrections, cases: Iterable[Case]) -> Iterator[Case]:
        for case in cases:
            topics = corrections.apply(case.document, case.result, self.cuts)[0].topics
            if any(threat in topics for threat in THREATS) != case.spam:
                yield case

    def count(self, corrections: Corrections, cases: Iterable[Case]) -> int:
        return sum(1 for _ in self.errors(corrections, cases))

    def first_errors(self, cases: Sequence[Case], seed: int) -> list[Case]:
        arriving = iter(random.Random(seed).sample(cases, len(cases)))
        mended: list[Case] = []
        while len(mended) < CORRECTIONS:
            if not (error := next(self.errors(self.corrected(mended), arriving), None)):
                break
            mended.append(error)
        return mended

    def near_copy(self, case: Case, chance: random.Random) -> Case:
        """One word in twenty is replaced by a made-up one. Spam also gets a new sender."""

        def vary(word: re.Match[str]) -> str:
            return "".join(chance.sample("abcdefghij", 6)) if chance.random() < 0.05 else word[0]

        document = replace(case.document, text=re.sub(r"\w+", vary, case.document.text))
        if case.spam and document.mail:
            sender = f"{chance.getrandbits(24):x}@{chance.getrandbits(24):x}.example"
            document = replace(document, mail=replace(document.mail, sender_address=sender))
        return case._replace(document=document, result=self.model.classify(document))


def cases_of(model: Model, data: Path, source: str, split: str) -> list[Case]:
    documents = [(read_mail(mail.raw), mail.label) for mail in load_mail(data, source, split)]
    return [Case(each, model.classify(each), label != "ham") for each, label in documents]


def many_row(trial: Trial, stream: list[Case], test: list[Case], rest: list[Case]) -> list[object]:
    runs = [trial.first_errors(stream, seed) for seed in range(ORDERS)]
    fitted = [trial.corrected(run) for run in runs]

    def change(cases: list[Case]) -> str:
        after = sum(trial.count(corrections, cases) for corrections in fitted) / ORDERS
        return f"{trial.count(Corrections(), cases)} → {after:.0f} of {len(cases):,}"

    ham, spam = ([case for case in rest if case.spam is wanted] for wanted in (False, True))
    return [min(map(len, runs)), change(test), change(ham), change(spam)]


def single_row(trial: Trial, test: list[Case], rest: list[Case]) -> list[object]:
    chance, none = random.Random(0), Corrections()
    errors = list(trial.errors(none, test))[:SINGLES]
    wrong = {id(case) for case in trial.errors(none, rest)}
    right = [case for case in rest if id(case) not in wrong]
    fixed = copies = copies_fixed = harmed = 0
    for error in errors:
        corrections = trial.corrected([error])
        near = list(trial.errors(none, (trial.near_copy(error, chance) for _ in range(10))))
        fixed += not trial.count(corrections, [error])
        copies += len(near)
        copies_fixed += len(near) - trial.count(corrections, near)
        harmed += trial.count(corrections, right)
    harm = f"{harmed / max(len(errors), 1):.2f} of {len(right):,}"
    return [f"{fixed} of {len(errors)}", f"{copies_fixed} of {copies}", harm]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, default=SHIPPED)
    parser.add_argument("--sources", nargs="+", default=["phishing-pot"])
    arguments = parser.parse_args()
    data, model = arguments.data, Model.load(arguments.model)
    names = sorted(path.name.removesuffix(".tar.xz") for path in data.glob("mail/*.tar.xz"))
    tests = {name: cases_of(model, data, name, "test") for name in names}
    seen = (mail for mail in training_mail(data / "mail") if mail[0] not in arguments.sources)
    trial = Trial(model, {Kind.MAIL: mail_background(seen)})
    many, single = [], []
    for source in arguments.sources:
        rest = [case for name in names if name != source for case in tests[name]]
        stream = cases_of(model, data, source, "train")
        many.append([source, *many_row(trial, stream, tests[source], rest)])
        single.append([source, *single_row(trial, tests[source], rest)])
    print_table(
        ["Source", "Corrections", "Its errors", "Other ham flagged", "Other spam missed"], many
    )
    print_table(["One correction in", "Itself fixed", "Near copies fixed", "Others spoilt"], single)


if __name__ == "__main__":
    main()
