"""Time a step of a paired Gymnasium environment beside the bare one: python benchmarks/gym_speed.py [--steps N]

"Wrapper" is what is left after the bare step and the co-agent's own `step`. Times are medians, in microseconds.
"""

import argparse
from time import perf_counter_ns

import gymnasium
import numpy as np
from gymnasium import spaces

from coagent import Advice, Cue, Prediction
from coagent.gym import Paired
from coagent.service.private import private_service

END = {"cues": {"end": Cue("terminated", lead_s=5)}}


class Drifting(gymnasium.Env):
    """Any number of wandering readings, as one array or as a Dict of arrays of four."""

    action_space = spaces.Discrete(2)

    def __init__(self, size, keyed=False):
        self.size, self.keys = size, [f"part{k}" for k in range(size // 4)] * keyed
        box = spaces.Box(-np.inf, np.inf, (4 if keyed else size,), np.float64)
        self.observation_space = spaces.Dict(dict.fromkeys(self.keys, box)) if keyed else box

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = np.zeros(self.size)
        return self.step(0)[0], {}

    def step(self, action):
        self.state = self.state + self.np_random.normal(size=self.size)
        seen = dict(zip(self.keys, self.state.reshape(-1, 4), strict=True)) if self.keys else self.state
        return seen, 0.0, abs(self.state[0]) > 8, False, {}


def timed(step, times):
    def timed_step(*arguments, **fields):
        began = perf_counter_ns()
        result = step(*arguments, **fields)
        times.append(perf_counter_ns() - began)
        return result

    return timed_step


def step_times(env, steps, inner=None):
    """For each step, its time and the part of it spent in the `inner` objects' own steps."""
    inside, rows = [], []
    for each in inner or ():
        each.step = timed(each.step, inside)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
        inside.clear()
        began = perf_counter_ns()
        _, _, terminated, truncated, _ = env.step(action)
        rows.append((perf_counter_ns() - began, sum(inside)))
        if terminated or truncated:
            env.reset()
    return np.transpose(rows) / 1000


def report(label, make, steps, **asked):
    bare = np.median(step_times(make(), steps)[0])
    with Paired(make(), **asked) as env:
        whole, inside = step_times(env, steps, (env.env, env.agent))
    figures = bare, np.median(whole), np.median(whole - inside), np.median(whole[-steps // 10 :])
    print(f"{label:44}" + "".join(f"{figure:12.0f}" for figure in figures), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10_000)
    steps = parser.parse_args().steps
    print(f"{'':44}{'Bare':>12}{'Paired':>12}{'Wrapper':>12}{'Last tenth':>12}")
    pole, lake = (lambda name=name: gymnasium.make(name) for name in ("CartPole-v1", "FrozenLake8x8-v1"))
    report("CartPole, a prediction", pole, steps, predictions={"lean": Prediction("obs2", horizon_s=5)})
    report("CartPole, a cue", pole, steps, **END)
    with private_service() as address:
        report("CartPole, a cue, through the service", pole, steps, address=address, **END)
    report("Blackjack (a Tuple), a cue", lambda: gymnasium.make("Blackjack-v1"), steps, **END)
    report("FrozenLake 8x8, advice", lake, steps, advice=Advice(4))
    for size, keyed in ((16, False), (16, True), (252, False)):
        label = f"{size} readings{' in a Dict' * keyed}, a cue"
        report(label, lambda size=size, keyed=keyed: Drifting(size, keyed), steps, **END)


if __name__ == "__main__":
    main()
