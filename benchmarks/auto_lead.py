"""How near an automatic lead comes to the best fixed one, for simulated partners with different reaction times."""

import argparse
from collections import Counter

import numpy as np

from studies.partners.reacting import RATE_HZ, watcher, work

REACTIONS_S = (0.2, 0.6, 1.2)


def late_rate(agent, reaction_s, strikes, seed):
    """Reward per second in the second half."""
    rewards, seconds, _ = work(agent, reaction_s, strikes, np.random.default_rng(seed))
    return rewards[strikes // 2 :].sum() / seconds[strikes // 2 :].sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--strikes", type=int, default=200)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    ladder = [lead_s for lead_s in watcher("auto").settings.cues["strike"].ladder(RATE_HZ) if lead_s]
    for reaction_s in REACTIONS_S:
        fixed = {
            lead: np.mean([late_rate(watcher(lead, s), reaction_s, args.strikes, s) for s in seeds]) for lead in ladder
        }
        agents = {seed: watcher("auto", seed) for seed in seeds}
        rates = [late_rate(agent, reaction_s, args.strikes, seed) for seed, agent in agents.items()]
        chosen = Counter(agent.leads_s()["strike"] for agent in agents.values())
        print(f"reaction {reaction_s} s; reward a second with each fixed lead:")
        print("  " + ", ".join(f"{lead:g} s {rate:.3f}" for lead, rate in fixed.items()))
        print(
            f"  auto {np.mean(rates):.3f} ({min(rates):.3f} to {max(rates):.3f}); seeds by final lead: {dict(chosen)}"
        )


if __name__ == "__main__":
    main()
