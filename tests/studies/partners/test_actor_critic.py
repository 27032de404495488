import numpy as np
import pytest

from coagent.errors import CoAgentError
from studies.partners.actor_critic import ActorCritic
from studies.published.actor_critic import trial


def pull(player, means, steps, rng, scale=1.0):
    actions, reward = [], None
    for _ in range(steps):
        actions.append(player.step(reward=reward))
        reward = scale * rng.normal(means[actions[-1]], 0.5)
    return np.array(actions)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_a_bandit_finds_the_best_arm_and_follows_it_when_it_moves(scale):
    player, rng = ActorCritic(0, 4), np.random.default_rng(0)
    assert (pull(player, [10, 11, 10.4, 9], 4000, rng, scale)[-1000:] == 1).mean() > 0.95
    assert player.reward_rate == pytest.approx(11 * scale, rel=0.01)
    assert (pull(player, [10, 11, 10.4, 12], 4000, rng, scale)[-1000:] == 3).mean() > 0.95


def test_only_constructed_features_solve_exclusive_or_and_they_are_renewed_for_another():
    assert trial(0, 6000, "contextual", constructed=0)["share"] < 0.8
    assert trial(0, 30_000, "contextual")["share"] > 0.95


@pytest.mark.parametrize(
    ("name", "steps", "seeds"),
    [
        ("river-swim", 10_000, 1),
        ("access-control", 20_000, 1),
        pytest.param("garnet", 80_000, 4, marks=pytest.mark.slow),
    ],
)
def test_a_sequential_player_nears_the_exact_optimal_rate(name, steps, seeds):
    assert np.mean([trial(seed, steps, name)["share"] for seed in range(seeds)]) > 0.93


def test_bad_input_is_refused_and_changes_nothing():
    players = [ActorCritic(2, 2, seed=3) for _ in range(2)]
    for inputs, reward in (([1, np.nan], 0), ([1, 0], np.inf), ([1, 0, 0], 0)):
        with pytest.raises(CoAgentError):
            players[0].step(inputs, reward)
    first, second = ([player.step([t % 2, 1], t % 3) for t in range(200)] for player in players)
    assert first == second
