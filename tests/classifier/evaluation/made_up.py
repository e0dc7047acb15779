"""Word counts in which each topic has a few words of its own."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

WORDS_A_TOPIC = 6


def counts_and_topics(rows, topics, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random((rows, topics)) < 0.5 / topics
    truth[np.arange(rows), random.integers(0, max(topics - 1, 2), rows)] = True
    rates = 0.03 + 1.5 * np.repeat(truth, WORDS_A_TOPIC, axis=1)
    return csr_array(random.poisson(rates).astype(np.float32)), truth


def unit_rows(counts):
    return normalize(counts)
