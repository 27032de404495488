"""Adaptive switching: how many toggles simulated users need to reach the joint that they want."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from coagent.agent import CoAgent
from prosthesis.arm.bento import JOINTS
from studies.blocks.aids import Aid, Learner, Oracle
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.experiments.experiment import Experiment, Length, LengthName, Target
from studies.experiments.results import Means
from studies.tasks.box_and_blocks.task import BoxAndBlocks
from studies.tasks.traits import Traits

PARTS = 10
FIXED, RECIPE, OURS, AUTONOMOUS, ORACLE = "best fixed order", "tile-coded recipe", "co-agent", "autonomous", "oracle"

Switch = tuple[str, str]


def fixed_orders() -> Iterator[dict[Switch, int]]:
    """The toggles for each switch under every fixed list, whether it goes round or starts again from the top."""
    for order in permutations(joint.name for joint in JOINTS):
        pairs = list(permutations(order, 2))
        yield {(a, b): (order.index(b) - order.index(a)) % len(order) for a, b in pairs}
        yield {(a, b): order.index(b) + (order.index(b) < order.index(a)) for a, b in pairs}


def best_fixed_toggles(switches: Sequence[Switch]) -> list[int]:
    """The toggles that each switch would have taken under the fixed list that, in hindsight, suits them best."""
    counts = Counter(switches)
    best = min(fixed_orders(), key=lambda cost: sum(cost[switch] * count for switch, count in counts.items()))
    return [best[switch] for switch in switches]


def trial(seed: int, minutes: float, aid: str, autonomous: bool = False) -> dict[str, Any]:
    task = BoxAndBlocks(duration_s=60 * minutes, autonomous=autonomous)
    aids: dict[str, Callable[[], Aid]] = {
        "fixed": Aid,
        "recipe": lambda: Learner(CoAgent.from_settings(task.recipe_settings())),
        "co-agent": lambda: Learner(CoAgent.from_settings(task.settings())),
        "oracle": Oracle,
    }
    result = run_block(task, seed, SimulatedPlayer(Traits.draw(np.random.default_rng(seed)), seed), aids[aid]())
    rows, measures = result.trials, {name: result.measures[name] for name in ("switching_s", "blocks")}
    toggles = np.array([row["toggles"] for row in rows])
    if aid == "fixed":  # the times are those of the order that was played, not of the best
        toggles, measures = np.array(best_fixed_toggles([(row["from"], row["to"]) for row in rows])), {}
    parts = np.minimum([int(PARTS * row["onset_s"] / task.duration_s) for row in rows], PARTS - 1)
    curve = np.bincount(parts, toggles, PARTS) / np.maximum(np.bincount(parts, minlength=PARTS), 1)
    return measures | {
        "toggles": toggles.mean(),
        "curve": curve,
        "first_offer": (toggles <= 1).mean(),
        "after_change": curve[PARTS // 2 + 1 : PARTS // 2 + 3].mean(),
    }


def share_of(other: str, measure: str = "toggles") -> Callable[[Means], float]:
    """Our toggles above the oracle's, as a share of another condition's."""
    return lambda m: (m[OURS, measure] - m[ORACLE, measure]) / (m[other, measure] - m[ORACLE, measure])


def length(users: int, minutes: int) -> Length:
    run = f"{minutes} minutes of box and blocks by a simulated user, with a change of routine at half time"
    return Length(users, run, "all of it, learning included", {"minutes": minutes})


JUDGED: tuple[LengthName, ...] = ("default", "full")
EXPERIMENT = Experiment(
    name="switching",
    title="Predicting the next joint saves simulated prosthesis users most of their needless toggles",
    source="Pilarski, Dawson, Degris, Carey and Sutton (2012); Edwards et al. (2016)",
    trial=trial,
    conditions={
        FIXED: {"aid": "fixed"},
        RECIPE: {"aid": "recipe"},
        OURS: {"aid": "co-agent"},
        AUTONOMOUS: {"aid": "co-agent", "autonomous": True},
        ORACLE: {"aid": "oracle"},
    },
    measures={
        "toggles": "Toggles per switch",
        "curve": "Toggles per switch",
        "first_offer": "Share of switches that took at most one toggle",
        "blocks": "Blocks moved",
    },
    curve_axis="Tenths of the run; the routine changes after the fifth",
    quick=length(2, 5),
    default=length(20, 20),
    full=length(40, 20),
    targets=[
        Target(
            "Toggles above the oracle's, over the best fixed order's", share_of(FIXED), at_most=1 / 3, judged_at=JUDGED
        ),
        Target("Toggles above the oracle's, over the tuned recipe's", share_of(RECIPE), at_most=0.5, judged_at=JUDGED),
        Target(
            "Recovery: the first figure, in the second and third tenths after the change",
            share_of(FIXED, "after_change"),
            at_most=1 / 3,
            judged_at=JUDGED,
        ),
        Target(
            "First offers that were right, over the best fixed order's",
            lambda m: m[OURS, "first_offer"] / m[FIXED, "first_offer"],
            reference="1.23, with a person at another task",
        ),
    ],
)
