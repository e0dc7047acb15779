"""What `rubricator evaluate` reads, and the representations that its flags ask for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import typer

from rubricator.classifier.datasets import Corpus, Example, load_corpus
from rubricator.classifier.datasets.example import topics_of
from rubricator.classifier.errors import InputError
from rubricator.classifier.evaluation.dataset import Dataset, Vectors, View
from rubricator.classifier.evaluation.documents import Represented
from rubricator.classifier.evaluation.loading import label_documents, load_vectors
from rubricator.classifier.evaluation.svmlight import is_svmlight
from rubricator.classifier.neighbours import Neighbourhood, read_struck_out
from rubricator.classifier.training.choices import PAPER_REPRESENTATIONS, Features
from rubricator.plugins.printable import printable

_SKIPPED_SHOWN = 10


def names_in(flags: list[str] | None) -> list[str]:
    """The distinct names in a repeated flag, each of which may list several with commas."""
    return list(dict.fromkeys(",".join(flags or ()).lower().replace(",", " ").split()))


@dataclass(frozen=True)
class Variants:
    features: Features
    representations: list[str]
    schemes: list[str]
    depth: int
    struck_out: Path | None

    def views(self, examples: Sequence[Example]) -> list[View]:
        if self.struck_out and not {"modified", "auto"} & set(self.schemes):
            raise InputError("--struck-out needs --neighbours modified or auto.")
        struck = read_struck_out(self.struck_out) if self.struck_out else None
        around: list[Neighbourhood | None] = [
            Neighbourhood(examples, scheme, self.depth, struck) for scheme in self.schemes
        ]
        names = dict.fromkeys(
            name
            for given in self.representations or [self.features.representation]
            for name in (PAPER_REPRESENTATIONS if given == "paper" else [given])
        )
        return [
            Represented(replace(self.features, representation=name), neighbours)
            for name in names
            for neighbours in around or [None]
        ]


@dataclass(frozen=True)
class Files:
    train: Path | None
    test: Path | None
    label_field: str | None
    ignore: list[str]

    def for_methods(self, variants: Variants) -> tuple[Dataset, list[View]]:
        if self.train and self._are_vectors():
            if variants.representations or variants.schemes:
                raise InputError("Representations and neighbours need documents, not vectors.")
            self._warn_if_same()
            return load_vectors(self.train, self.test), [Vectors()]
        train = self._load(self.train)
        test = train if self._is_one_file() else self._load(self.test)
        examples = [each for corpus in (train, test) if corpus for each in corpus.examples]
        if len({example.split == "test" for example in examples}) == 1:
            self._warn_if_same()
        if train and test and test is not train:
            examples = train.examples + [replace(each, split="test") for each in test.examples]
        return label_documents(train, test), variants.views(examples)

    def for_models(self, topics: list[tuple[str, ...]]) -> Dataset:
        """On the topics that all the models and the documents have."""
        if self._are_vectors():
            raise InputError("A model reads documents, not vectors. Evaluate a method: --train.")
        test, known = self._load(self.test), sorted(set(topics[0]).intersection(*topics))
        if not known:
            raise InputError("The models have no topic in common.")
        data = label_documents(None, test, known)
        if test and (unknown := set(topics_of(test.examples)) - set(known)):
            _warn(f"Left out, as the model has no such topics: {', '.join(sorted(unknown))}")
        return data

    def _are_vectors(self) -> bool:
        kinds = {is_svmlight(path) for path in (self.train, self.test) if path and path.stat()}
        if len(kinds) > 1:
            raise InputError(f"Only one of {self.train} and {self.test} holds svmlight vectors.")
        return kinds.pop()

    def _is_one_file(self) -> bool:
        return bool(self.train and self.test and self.train.samefile(self.test))

    def _warn_if_same(self) -> None:
        if self._is_one_file():
            _warn("Testing on the training documents flatters. Leave out --test to cross-validate.")

    def _load(self, path: Path | None) -> Corpus | None:
        if path is None:
            return None
        corpus = load_corpus(path, label_field=self.label_field, ignore=self.ignore)
        for skipped in corpus.skipped[:_SKIPPED_SHOWN]:
            _warn(f"Skipped {skipped.id}: {skipped.reason}")
        if len(corpus.skipped) > _SKIPPED_SHOWN:
            _warn(f"Skipped {len(corpus.skipped):,} inputs of {path} in all.")
        return corpus


def _warn(line: str) -> None:
    typer.echo(printable(line), err=True)
