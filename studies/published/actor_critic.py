"""One actor-critic, never reset, as a bandit, a contextual bandit and in continuing problems (Alberta Plan, step 4)."""

from typing import Any

import numpy as np

from studies.experiments.experiment import Experiment, Length, LengthName, Target
from studies.partners.actor_critic import ActorCritic
from studies.worlds.catalogue import load_world
from studies.worlds.solver import optimal_policy, reward_rate
from studies.worlds.tabular import move, pick

ARMS = ((10, 11, 10.4, 9), (10, 11, 10.4, 12))  # mean rewards, before and after the change
BITS = 5
SCORED = 1000
LINEAR = "contextual, no constructed features"


def bandit(player: ActorCritic, steps: int, rng: np.random.Generator) -> float:
    """The share of late pulls that are of the best arm, after the worst has become the best."""
    best, reward = [], None
    for step in range(steps):
        means, arm = ARMS[2 * step >= steps], player.step(reward=reward)
        best.append(means[arm] == max(means))
        reward = rng.normal(means[arm], 0.5)
    return float(np.mean(best[-SCORED:]))


def contextual(player: ActorCritic, steps: int, rng: np.random.Generator) -> float:
    """The share of late answers that are right. The answer is the exclusive or of two bits, and then of two others."""
    right, reward = [], None
    for step, bits in enumerate(rng.integers(0, 2, (steps, BITS))):
        first = 3 * (2 * step >= steps)
        right.append(player.step(bits, reward) == bits[first] ^ bits[first + 1])
        reward = float(right[-1])
    return float(np.mean(right[-SCORED:]))


def sequential(name: str, steps: int, seed: int, **settings: Any) -> float:
    """The exact reward rate of the chances that the player last used in each state, over the optimal rate."""
    world, rng = load_world(name), np.random.default_rng([seed, 1])
    seen, actions = world.observations.astype(int), world.chances.shape[1]
    codes = np.hstack([np.eye(column.max() + 1)[column] for column in seen.T])
    player = ActorCritic(codes.shape[1], actions, seed=seed, **settings)
    policy, state, reward = np.full((len(seen), actions), 1 / actions), pick(world.start, rng.random()), None
    for _ in range(steps):
        action = player.step(codes[state], reward)
        policy[state] = player.policy
        state, reward = move(world, state, action, rng.random())
    return reward_rate(world, policy) / reward_rate(world, optimal_policy(world, 1))


def trial(seed: int, steps: int, problem: str, **settings: Any) -> dict[str, float]:
    """`problem` is "bandit", "contextual" or a world. Other settings go to `ActorCritic`."""
    rng = np.random.default_rng([seed, 1])
    if problem == "bandit":
        return {"share": bandit(ActorCritic(0, len(ARMS[0]), seed=seed, **settings), steps, rng)}
    if problem == "contextual":
        return {"share": contextual(ActorCritic(BITS, 2, sequential=False, seed=seed, **settings), steps, rng)}
    return {"share": sequential(problem, steps, seed, **settings)}


def _target(condition: str) -> Target:
    judged: tuple[LengthName, ...] = ("default", "full")
    low, high = (None, 0.8) if condition == LINEAR else (0.9, None)
    return Target(condition, lambda m: m[condition, "share"], low, high, judged_at=judged)


def _length(seeds: int, steps: int) -> Length:
    return Length(seeds, f"{steps:,} steps", f"the last {SCORED:,}, or the final policy", {"steps": steps})


CONDITIONS: dict[str, dict[str, Any]] = {
    "bandit": {"problem": "bandit"},
    "contextual": {"problem": "contextual"},
    LINEAR: {"problem": "contextual", "constructed": 0},
    "RiverSwim": {"problem": "river-swim"},
    "Access-Control": {"problem": "access-control"},
}

EXPERIMENT = Experiment(
    name="actor-critic",
    title="A continual actor-critic follows changing bandits, and nears the best reward rate",
    source="Sutton, Bowling and Pilarski (2022), The Alberta Plan for AI research, step 4; the bandits are ours",
    trial=trial,
    conditions=CONDITIONS,
    measures={"share": "Share of best choices, or of the optimal rate"},
    quick=_length(2, 3000),
    default=_length(10, 30_000),
    full=_length(30, 100_000),
    targets=[*map(_target, CONDITIONS)],
)
