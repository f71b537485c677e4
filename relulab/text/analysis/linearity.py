"""Does the network need its neurons, or would a weighted sum of the counts do?"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from relulab.kit.tasks import Steps, task
from relulab.nets.regression import least_squares, logistic
from relulab.nets.sparse import Array
from relulab.text.analysis.subject import Subject
from relulab.text.network.metrics import Metrics, measure

NEARLY_LINEAR = 0.9  # R²
_PENALTIES = np.array([1e6, 30, 3, 0.3, 0.03])  # in squared inputs. The first leaves the mean slope as it is.
Verdict = Literal["constant", "worse", "a sum would do", "needs them", "nearly linear", "unclear"]


@dataclass(frozen=True)
class Linearity:
    """Measured on the held-out split, with everything fitted on the training one."""

    network: Metrics
    regression: Metrics  # logistic regression on the same counts
    regression_scores: Array  # (message,)
    only_network_right: int
    only_regression_right: int
    imitation: Array  # (message,) the weighted sum that best fits the network's own scores
    r_squared: float | None  # of that sum. None where the network gives every message one score
    neurons: int
    one_direction: float  # the share of the squared input weights along their first singular vector

    @property
    def winner(self) -> Literal["network", "regression"] | None:
        """The better of the two, where a sign test on the messages that part them rules out luck at 5%."""
        wins, losses = self.only_network_right, self.only_regression_right
        tosses, chance = wins + losses, 0.0
        for count in range(min(wins, losses) + 1):  # in logarithms, since the counts of ways are huge
            ways = math.lgamma(tosses + 1) - math.lgamma(count + 1) - math.lgamma(tosses - count + 1)
            chance += math.exp(ways - tosses * math.log(2))
        if 2 * chance >= 0.05:
            return None
        return "network" if wins > losses else "regression"

    @property
    def verdict(self) -> Verdict:
        if self.r_squared is None:
            return "constant"
        is_straight = self.r_squared >= NEARLY_LINEAR
        if self.winner == "network":
            # One neuron can only draw one straight boundary. The regression's penalty can make it lose to that.
            return "a sum would do" if is_straight or self.neurons == 1 else "needs them"
        return "worse" if self.winner else "nearly linear" if is_straight else "unclear"


@task("Fitting weighted sums")
def linearity(subject: Subject) -> Steps[Linearity]:
    train, test = subject.train, subject.test
    scores = subject.scores(test)
    negatives, positives = train.class_counts[:, None]
    regression = yield from logistic(train.vectors, negatives, positives)
    regression_scores = regression.scores(test.vectors)[0, test.vector_of]
    network_right, regression_right = ((said > 0) == test.labels for said in (scores, regression_scores))

    imitation = (yield from _imitation(subject))[test.vector_of]
    read = subject.network.read
    strengths = np.linalg.eigvalsh(read @ read.T)  # the squared singular values
    return Linearity(
        network=subject.metrics(test),
        regression=measure(regression_scores, [1 - test.labels, test.labels]),
        regression_scores=regression_scores,
        only_network_right=int((network_right & ~regression_right).sum()),
        only_regression_right=int((regression_right & ~network_right).sum()),
        imitation=imitation,
        r_squared=float(1 - np.mean((scores - imitation) ** 2) / scores.var()) if np.ptp(scores) > 1e-9 else None,
        neurons=subject.hidden,
        one_direction=float(strengths.max() / (strengths.sum() or 1)),
    )


def _imitation(subject: Subject) -> Steps[Array]:
    """(held-out vector,) the network's mean slope, corrected by ridge regression on its training scores.

    With about as many words as messages, plain least squares fits the training scores and nothing else, and a straight
    network would seem to bend. So a quarter of the training messages is set aside to choose how far to correct.
    """
    train, test, passed = subject.train, subject.test, subject.on_vectors(subject.train)
    share_on = train.sizes @ (passed.preactivations > 0) / len(train)  # (neuron,)
    slope = (share_on * subject.network.write) @ subject.network.read  # (word,)
    left_over = passed.logit - train.vectors @ slope  # (vector,)

    penalties = _PENALTIES * (np.mean(train.vectors.values**2) if len(train.vectors.values) else 1)
    set_aside = np.bincount(train.vector_of[1::4], minlength=len(train.bags))
    trials = yield from least_squares(train.vectors, left_over, train.sizes - set_aside, penalties.tolist(), 1e-3)
    errors = (trials.scores(train.vectors) - left_over) ** 2 @ set_aside  # (penalty,)
    correction = yield from least_squares(train.vectors, left_over, train.sizes, [penalties[errors.argmin()]])
    return test.vectors @ slope + correction.scores(test.vectors)[0]
