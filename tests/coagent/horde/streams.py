"""Seeded streams of experience for the Horde's tests."""

import numpy as np

KINDS = ("slow", "jumpy", "real", "dense")


def feature_table(rng, kind, steps, n):
    """Dense rows: binary ones that change seldom or wholly, sparse real ones, or ones with no zeros."""
    if kind == "dense":
        return rng.normal(size=(steps, n)) / 2
    rows, x = [], np.zeros(n)
    for t in range(steps):
        redrawn = rng.random(n) < (1 if kind == "jumpy" or t == 0 else 0.1)
        fresh = (rng.random(n) < 0.3) * (rng.normal(size=n) if kind == "real" else 1.0)
        x = np.where(redrawn, fresh, x)
        rows.append(x)
    return np.array(rows)


def whole_question(rng, steps, demons):
    """State-dependent discounts (some 0, some 1), trace decays and terminal values."""
    shape = (steps, demons)
    return {
        "discounts": rng.choice([0.0, 0.6, 0.9, 1.0], shape, p=[0.05, 0.25, 0.5, 0.2]),
        "trace_decays": rng.choice([0.0, 0.7, 1.0], shape, p=[0.02, 0.68, 0.3]),
        "terminal_values": rng.normal(size=shape),
    }


def behaviour(rng, steps, demons, n_actions):
    """State-dependent target policies, and actions from an uneven behaviour policy."""
    chances = rng.dirichlet(np.full(n_actions, 20))
    action = rng.choice(n_actions, steps, p=chances)
    policies = rng.dirichlet(np.full(n_actions, 3), (steps, demons))
    return {"policies": policies, "action": action, "action_probability": chances[action]}
