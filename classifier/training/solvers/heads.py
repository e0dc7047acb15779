"""Fitting the heads: cell-weighted cross-entropy, minimised by Adam on small batches."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rubricator.classifier.arrays import Floats, floats
from rubricator.classifier.compiled import compiled
from rubricator.classifier.model.ranking.heads import Heads
from rubricator.classifier.training.solvers.labels import Labels, Rows


@dataclass(frozen=True, slots=True)
class HeadSettings:
    #: ReLU units beside the linear map; 0 for none.
    hidden: int = 128
    #: L2 penalties on the weights of standardised inputs. They stand against the *summed*
    #: loss, so they matter less as rows are added.
    decay: float = 300.0
    hidden_decay: float = 5.0
    #: The share of inputs, and of hidden units, that each step leaves out.
    dropout: float = 0.5
    hidden_dropout: float = 0.3
    #: Where blocks of k inputs begin whose i-th column is already a score for topic i. Each
    #: block gets one unpenalised weight for all topics, so rare topics borrow it from common ones.
    score_blocks: tuple[int, ...] = ()
    #: A true cell counts this many times, so that the hidden units attend to rare topics.
    #: The odds are divided by it afterwards.
    emphasis: float = 1.0
    #: Networks averaged into one. Every second one goes without the shared weights, so that
    #: they err differently.
    members: int = 1
    #: Scale each column to unit variance. Without it they are only centred, and should be near it.
    standardise: bool = True
    epochs: int = 15
    #: Small sets get more epochs, to make up this many steps.
    min_steps: int = 300
    batch: int = 256
    rate: float = 0.01
    seed: int = 0


DEFAULTS = HeadSettings()
#: Shared weights and biases are few and have far to go.
_SHARED_PACE = 10.0


def fit_heads(
    inputs: NDArray[Any],
    labels: Labels,
    settings: HeadSettings = DEFAULTS,
    rows: Rows | None = None,
) -> Heads:
    """Fit on all rows of `inputs` (n, d), or on `rows`."""
    if len(inputs) != len(labels):
        raise ValueError(f"{len(inputs)} rows of inputs, but {len(labels)} of labels")
    rows = np.arange(len(labels)) if rows is None else rows
    standard, labels = floats(inputs[rows]), labels.take(rows)
    centre, scale = _standardise(standard, labels.targets.shape[1], settings)
    weights = labels.weights * (1 + (settings.emphasis - 1) * labels.targets)
    targets = labels.targets * settings.emphasis / (1 + (settings.emphasis - 1) * labels.targets)
    labels = Labels(targets, weights, labels.groups)
    members = []
    for member in range(settings.members):
        blocks = () if member % 2 else settings.score_blocks
        own = replace(settings, seed=settings.seed + member, score_blocks=blocks)
        members.append(_train(standard, labels, own).heads(centre, scale))
    return Heads(
        np.mean([heads.linear for heads in members], axis=0),
        np.mean([heads.bias for heads in members], axis=0) - math.log(settings.emphasis),
        np.hstack([heads.hidden for heads in members]),
        np.hstack([heads.hidden_bias for heads in members]),
        floats(np.vstack([heads.output for heads in members]) / len(members)),
    )


def _train(inputs: Floats, labels: Labels, settings: HeadSettings) -> "_Network":
    network = _Network(inputs.shape[1], labels, settings)
    per_epoch = math.ceil(len(inputs) / settings.batch)
    epochs = max(settings.epochs, math.ceil(settings.min_steps / per_epoch))
    for epoch in range(epochs):
        batches = np.array_split(network.random.permutation(len(inputs)), per_epoch)
        for step, batch in enumerate(batches, epoch * per_epoch):
            slopes = network.slopes(inputs[batch], labels.targets[batch], labels.weights[batch])
            network.step(slopes, step + 1, settings.rate * (1 - step / (epochs * per_epoch)))
    return network


def _standardise(inputs: Floats, topics: int, settings: HeadSettings) -> tuple[Floats, Floats]:
    """Centre and scale in place. A block shares one scale, so that its weight can be shared."""
    centre = floats(inputs.mean(axis=0, dtype=np.float64))
    inputs -= centre
    variance = np.einsum("ij,ij->j", inputs, inputs, dtype=np.float64) / len(inputs)
    for start in settings.score_blocks:
        variance[start : start + topics] = variance[start : start + topics].mean()
    scale = floats(np.where(settings.standardise & (variance > 1e-12), np.sqrt(variance), 1))
    inputs /= scale
    return centre, scale


class _Network:
    def __init__(self, inputs: int, labels: Labels, settings: HeadSettings) -> None:
        self.settings, self.rows = settings, len(labels)
        self.random = np.random.default_rng(settings.seed)
        topics, units = labels.targets.shape[1], settings.hidden
        positive = (labels.targets * labels.weights).sum(axis=0, dtype=np.float64)
        negative = labels.weights.sum(axis=0, dtype=np.float64) - positive
        self.values: dict[str, Floats] = {
            "linear": np.zeros((inputs, topics), np.float32),
            "shared": np.zeros(len(settings.score_blocks), np.float32),
            "bias": floats(np.log((positive + 0.5) / (negative + 0.5))),
            "hidden": floats(self.random.normal(0, 0.5 / math.sqrt(inputs), (inputs, units))),
            "hidden_bias": np.zeros(units, np.float32),
            "output": np.zeros((units, topics), np.float32),
        }
        self.moments = {
            name: np.zeros((2, value.size), np.float32) for name, value in self.values.items()
        }
        self.blocks = [slice(start, start + topics) for start in settings.score_blocks]

    def slopes(self, inputs: Floats, targets: Floats, weights: Floats) -> dict[str, Floats]:
        """The gradient of a batch's mean loss, without the penalties."""
        values = self.values
        seen = inputs * self._mask(inputs.shape, self.settings.dropout)
        units = seen @ values["hidden"] + values["hidden_bias"]
        gates = (units > 0) * self._mask(units.shape, self.settings.hidden_dropout)
        units *= gates
        logits = seen @ values["linear"] + units @ values["output"] + values["bias"]
        for block, weight in zip(self.blocks, values["shared"], strict=True):
            logits += weight * inputs[:, block]
        errors = (1 / (1 + np.exp(-logits.clip(-30, 30))) - targets) * weights / len(inputs)
        unit_errors = (errors @ values["output"].T) * gates
        return {
            "linear": seen.T @ errors,
            "shared": floats([(errors * inputs[:, block]).sum() for block in self.blocks]),
            "bias": errors.sum(axis=0),
            "hidden": seen.T @ unit_errors,
            "hidden_bias": unit_errors.sum(axis=0),
            "output": units.T @ errors,
        }

    def _mask(self, shape: tuple[int, ...], share: float) -> Floats:
        noise = np.frombuffer(self.random.bytes(math.prod(shape)), np.uint8).reshape(shape)
        cut = round(256 * share)
        return (noise >= cut) * np.float32(256 / (256 - cut))

    def step(self, slopes: dict[str, Floats], count: int, rate: float) -> None:
        hidden_decay = self.settings.hidden_decay
        decays = {"linear": self.settings.decay, "hidden": hidden_decay, "output": hidden_decay}
        for name, value in self.values.items():
            pace = rate * (_SHARED_PACE if name in ("shared", "bias") else 1.0)
            decay = decays.get(name, 0.0) / self.rows
            _adam(value.ravel(), slopes[name].ravel(), self.moments[name], decay, pace, count)

    def heads(self, centre: Floats, scale: Floats) -> Heads:
        """Fold the shared weights and the standardisation into plain matrices."""
        values = self.values
        linear = values["linear"].copy()
        for block, weight in zip(self.blocks, values["shared"], strict=True):
            linear[block] += weight * np.eye(linear.shape[1], dtype=np.float32)
        linear, hidden = linear / scale[:, None], values["hidden"] / scale[:, None]
        bias, hidden_bias = values["bias"] - centre @ linear, values["hidden_bias"]
        return Heads(linear, bias, hidden, hidden_bias - centre @ hidden, values["output"])


#: Decay drives unused weights towards subnormal numbers, which are many times slower to multiply.
_NEGLIGIBLE = 1e-12


@compiled
def _adam(
    values: Floats, slopes: Floats, moments: Floats, decay: float, rate: float, count: int
) -> None:
    """Kingma and Ba's step (ICLR 2015), with β = 0.9 and 0.99."""
    single = np.float32
    pace = single(rate * math.sqrt(1 - 0.99**count) / (1 - 0.9**count))
    means, squares, tiny = moments[0], moments[1], single(_NEGLIGIBLE)
    for i in range(len(values)):
        slope = slopes[i] + single(decay) * values[i] + tiny
        means[i] += single(0.1) * (slope - means[i])
        squares[i] += single(0.01) * (slope * slope + tiny * tiny - squares[i])
        value = values[i] - pace * means[i] / (np.sqrt(squares[i]) + single(1e-8))
        values[i] = value if abs(value) > tiny else single(0)
