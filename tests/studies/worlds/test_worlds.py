import numpy as np
import pytest

from coagent import CoAgentError
from studies.worlds.catalogue import WORLDS, load_world
from studies.worlds.solver import optimal_policy, reward_rate, start_value
from studies.worlds.tabular import ENDED, move, pick


@pytest.mark.parametrize(
    ("name", "rate"), [("river-swim", 0.8972), ("river-swim-hard", 0.4286), ("access-control", 2.7432)]
)
def test_optimal_rates_are_the_known_ones(name, rate):
    world = load_world(name)
    assert reward_rate(world, optimal_policy(world, 1)) == pytest.approx(rate, abs=1e-4)


@pytest.mark.parametrize(("name", "states", "value"), [("two-rooms", 72, 0.99**17), ("four-rooms", 103, 0.725118)])
def test_the_rooms_have_their_published_sizes_and_values(name, states, value):
    world = load_world(name)
    assert len(world.start) == states
    assert start_value(world, optimal_policy(world, 0.99), 0.99) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("name", WORLDS)
def test_chances_sum_to_one(name):
    world = load_world(name)
    assert world.chances.sum(axis=2) == pytest.approx(1)
    assert world.start.sum() == pytest.approx(1)
    assert len(np.unique(world.observations, axis=0)) == len(world.start)


def test_the_dynamics_earn_the_solved_rate():
    world, rng = load_world("garnet"), np.random.default_rng(0)
    policy, state, rewards = optimal_policy(world, 1), 0, []
    for draw in rng.random(20_000):
        state, reward = move(world, state, pick(policy[state], draw), rng.random())
        rewards.append(reward)
    assert np.mean(rewards) == pytest.approx(reward_rate(world, policy), abs=0.03)


def test_the_taxi_tables_are_what_gymnasium_steps_through():
    import gymnasium

    environment = gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi"))).unwrapped
    world, rng = load_world("taxi"), np.random.default_rng(0)
    policy = 0.5 * optimal_policy(world, 0.99) + 0.5 / 6
    for seed in range(20):
        state = world.observations[:, 0].tolist().index(environment.reset(seed=seed)[0])
        while state != ENDED:
            action = pick(policy[state], rng.random())
            state, reward = move(world, state, action, 0.5)
            seen, paid, ended, _, _ = environment.step(action)
            assert (paid, ended) == (reward, state == ENDED)
            assert ended or seen == world.observations[state, 0]


def test_a_misspelt_world_is_named():
    with pytest.raises(CoAgentError, match="river-swim"):
        load_world("riverswim")
