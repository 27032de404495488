"""Stable-Baselines3's PPO, unmodified, with and without a co-agent. Needs: pip install stable-baselines3

The pole's and the cart's speeds are hidden, so a policy with no memory cannot balance. The co-agent sees the same two
numbers as the learner, and predicts where they are heading.
"""

import argparse

import gymnasium
import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

from coagent import Cue, Prediction
from coagent.gym.paired import Paired


def alone():
    positions = gymnasium.spaces.Box(-5, 5, (2,))
    return gymnasium.wrappers.TransformObservation(gymnasium.make("CartPole-v1"), lambda seen: seen[::2], positions)


def paired():
    return Paired(
        alone(),
        signals=["cart", "pole"],
        cues={"fall": Cue("terminated", lead_s=5)},
        predictions={"cart": Prediction("cart", horizon_s=5), "pole": Prediction("pole", horizon_s=5)},
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for make in (alone, paired):
        env = VecNormalize(make_vec_env(make, seed=args.seed))
        model = PPO("MlpPolicy", env, n_steps=1024, batch_size=256, learning_rate=1e-3, seed=args.seed, device="cpu")
        model.learn(args.steps)
        lengths = [episode["l"] for episode in model.ep_info_buffer][-20:]
        print(f"{make.__name__}: the last 20 episodes lasted {np.mean(lengths):.0f} steps")
