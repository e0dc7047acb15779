import numpy as np

from rubricator.classifier.corrections.background import Background, shipped_background
from rubricator.classifier.corrections.shifts import TopicShifts
from rubricator.classifier.document import Kind


def test_a_whole_mailbox_of_spam_does_not_sweep_up_unseen_ham():
    mail = shipped_background()[Kind.MAIL]
    spam, ham = mail.vectors[mail.spam > 0], mail.vectors[mail.spam < 0]
    background = Background(ham[::2].copy(), np.full(len(ham[::2]), -1, np.int8))
    topic_shifts = TopicShifts(spam, [{"spam": True}] * len(spam), range(len(spam)), background)

    rises = [topic_shifts.shifts(vector).get("spam", 0) > 2 for vector in ham[1::2]]

    assert np.mean(rises) < 0.1
