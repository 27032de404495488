import numpy as np
import pytest

from coagent import CoAgentError
from studies.partners.sarsa import ABSENT, interrupt, make_sarsa, sarsa_step


def test_updates_match_a_dense_expected_sarsa():
    rng, alpha, gamma, decay, epsilon = np.random.default_rng(0), 0.2, 0.9, 0.7, 0.2
    player = make_sarsa(6, 3, 2, alpha, decay, gamma, epsilon, initial=0.5)
    w, e, last = np.full((6, 3), 0.5), np.zeros((6, 3)), None
    for step in range(300):
        features = np.array([rng.integers(3), rng.choice([ABSENT, 3, 4, 5])])
        x, reward, ended = np.isin(np.arange(6), features), rng.normal(), step % 11 == 0
        if last is not None:
            expected = (1 - epsilon) * (x @ w).max() + epsilon * (x @ w).mean()
            w += alpha / 2 * (reward + gamma * expected * (not ended) - (last * w).sum()) * e
        last = np.outer(x, np.eye(3)[sarsa_step(player, features, reward, ended, rng.random())])
        e = gamma * decay * (not ended) * e + last
    assert player.weights == pytest.approx(w)


def test_nothing_is_learned_across_an_interruption():
    player = make_sarsa(2, 2)
    sarsa_step(player, np.array([0]), 0.0, False, 0.5)
    interrupt(player)
    sarsa_step(player, np.array([1]), 9.0, False, 0.5)
    assert (player.weights == 1).all()


def test_ties_are_broken_evenly():
    player = make_sarsa(1, 4, step_size=0)
    assert [sarsa_step(player, np.array([0]), 0.0, False, draw) for draw in (0.1, 0.3, 0.6, 0.9)] == [0, 1, 2, 3]


def test_a_bad_setting_is_named():
    with pytest.raises(CoAgentError, match="discount"):
        make_sarsa(2, 2, discount=1.5)
