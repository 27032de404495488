"""Supervised learning on a Horde, where each example is an episode of one step."""

import numpy as np
from numpy.typing import ArrayLike

from coagent.errors import CoAgentError
from coagent.horde import inputs
from coagent.horde.horde import Horde
from coagent.kernels.jit import F64


def learn_examples(horde: Horde, examples: ArrayLike, targets: ArrayLike) -> F64:
    """Learn from each row of `examples` in turn, and return the predictions made just before seeing its targets.

    `examples` is (examples, features), and `targets` is (examples, demons), or (examples,) if all demons share them.
    """
    if horde.n_actions:
        raise CoAgentError("Supervised learning needs a Horde without policies.")
    if np.ndim(examples) != 2:
        raise CoAgentError("examples must have one row of features for each example.")
    count = np.shape(examples)[0]
    rows = inputs.numbers("examples", examples, (count, horde.n_features))
    shape = (count,) if np.ndim(targets) == 1 else (count, horde.n_demons)
    outcomes = inputs.numbers("targets", targets, shape)
    outcomes = outcomes[:, None] if outcomes.ndim == 1 else outcomes
    restart = np.arange(2 * count) % 2 == 0
    return horde.run(rows.repeat(2, axis=0), outcomes.repeat(2, axis=0), discounts=0, restart=restart)[::2]
