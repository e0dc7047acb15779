"""The pairwise method and its rivals, as scikit-learn classifiers."""

from rubricator.classifier.estimators.base import Prediction, TopicClassifier
from rubricator.classifier.estimators.boosting import AdaBoostMH
from rubricator.classifier.estimators.literal import LiteralPairwiseClassifier
from rubricator.classifier.estimators.nearest import MLkNN
from rubricator.classifier.estimators.one_vs_all import NaiveBayes, OneVsAllSVM, TunedLinear
from rubricator.classifier.estimators.pairwise import PairwiseClassifier
from rubricator.classifier.estimators.perceptron import MMP
from rubricator.classifier.estimators.profiles import Centroids, PrInd
from rubricator.classifier.estimators.threshold import RelevanceThreshold

__all__ = [
    "MMP",
    "AdaBoostMH",
    "Centroids",
    "LiteralPairwiseClassifier",
    "MLkNN",
    "NaiveBayes",
    "OneVsAllSVM",
    "PairwiseClassifier",
    "PrInd",
    "Prediction",
    "RelevanceThreshold",
    "TopicClassifier",
    "TunedLinear",
]
