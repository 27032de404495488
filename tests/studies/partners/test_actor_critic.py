import numpy as np
import pytest

from coagent.errors import CoAgentError
from studies.partners.actor_critic import ActorCritic
from studies.worlds.catalogue import load_world
from studies.worlds.solver import optimal_policy, reward_rate
from studies.worlds.tabular import move, pick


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


def share_right(player, rule, steps, rng):
    right, reward = [], None
    for bits in rng.integers(0, 2, (steps, 5)):
        right.append(player.step(bits, reward) == rule(bits))
        reward = float(right[-1])
    return np.mean(right[-1000:])


def test_only_constructed_features_solve_exclusive_or_and_they_are_renewed_for_another():
    rng, player = np.random.default_rng(0), ActorCritic(5, 2, sequential=False)
    linear = ActorCritic(5, 2, sequential=False, constructed=0)
    assert share_right(linear, lambda bits: bits[2], 3000, rng) > 0.95
    assert share_right(linear, lambda bits: bits[0] ^ bits[1], 5000, rng) < 0.8
    assert share_right(player, lambda bits: bits[0] ^ bits[1], 15_000, rng) > 0.95
    assert share_right(player, lambda bits: bits[3] ^ bits[4], 15_000, rng) > 0.95


def share_of_optimal_rate(name, steps, seed):
    """The exact reward rate of the chances that the player last used in each state."""
    world, rng = load_world(name), np.random.default_rng(seed)
    seen, actions = world.observations.astype(int), world.chances.shape[1]
    codes = np.hstack([np.eye(column.max() + 1)[column] for column in seen.T])
    player, policy = ActorCritic(codes.shape[1], actions, seed=seed), np.full((len(seen), actions), 1 / actions)
    state, reward = pick(world.start, rng.random()), None
    for _ in range(steps):
        action = player.step(codes[state], reward)
        policy[state] = player.policy
        state, reward = move(world, state, action, rng.random())
    return reward_rate(world, policy) / reward_rate(world, optimal_policy(world, 1))


@pytest.mark.parametrize(
    ("name", "steps"),
    [("river-swim", 10_000), ("access-control", 20_000), pytest.param("garnet", 80_000, marks=pytest.mark.slow)],
)
def test_a_sequential_player_nears_the_exact_optimal_rate(name, steps):
    assert share_of_optimal_rate(name, steps, 0) > 0.93


def test_bad_input_is_refused_and_changes_nothing():
    players = [ActorCritic(2, 2, seed=3) for _ in range(2)]
    for inputs, reward in (([1, np.nan], 0), ([1, 0], np.inf), ([1, 0, 0], 0)):
        with pytest.raises(CoAgentError):
            players[0].step(inputs, reward)
    first, second = ([player.step([t % 2, 1], t % 3) for t in range(200)] for player in players)
    assert first == second
