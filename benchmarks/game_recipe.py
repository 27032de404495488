"""Finds the published recipe's best setting for a game, by simulated participants' headline measure.

python benchmarks/game_recipe.py TASK [OPTION=VALUE ...] [--players 12]

It is for tasks whose signals do not depend on the player, so that each stream can be learned in one compiled run.
"""

import argparse
from itertools import product

import numpy as np
from msgspec.structs import replace

from coagent import Recipe
from coagent.conditions.evaluator import Evaluator
from coagent.cues.recipe import RecipeLearner
from coagent.outputs import Output
from coagent.reports.terminal import print_table
from studies.blocks.aids import Aid
from studies.blocks.loop import run_block
from studies.blocks.players import SimulatedPlayer
from studies.tasks.task import load_task, plain_cue
from studies.tasks.traits import Traits

QUESTIONS = ("accumulation", "countdown")
STRETCHES = (0.75, 1, 1.5, 2)  # of the lead, from which the recipe's threshold, discount and traces follow
STEP_SIZES = (None, 0.1)
CODES = (("bit-cascade", None), ("bit-cascade", 0.5), ("trace", None), ("tiles", None))


class Recorded(Aid):
    """The recipe's cues for a whole stream. Its learner runs alone, which is much quicker than a whole co-agent."""

    def __init__(self, cues, base, rows):
        dt_s, restart = np.full(len(rows), 1 / base.rate_hz), np.arange(len(rows)) == 0
        z, wanted = (rows - rows.mean(axis=0)) / rows.std(axis=0), []
        for cue in cues.values():
            holds = Evaluator([cue.when], base.signals, base.rate_hz).run(rows, dt_s)[:, 0].copy()
            wanted.append(RecipeLearner(cue, len(base.signals), base.rate_hz).run(z, holds, dt_s, restart, True)[0])
        self.on = list(zip(*(on.tolist() for on in wanted), strict=True))
        self.outputs = {on: Output(dict(zip(cues, map(plain_cue, on), strict=True))) for on in set(self.on)}

    def step(self, world):
        return self.outputs[self.on[world.steps]]


def play(task, seed, aid, **options):
    player = SimulatedPlayer(Traits.draw(np.random.default_rng([seed, 2])), seed)
    return run_block(task, seed, player, aid, **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("options", nargs="*")
    parser.add_argument("--players", type=int, default=8)
    args = parser.parse_args()
    task = load_task(args.task, dict(option.split("=") for option in args.options))
    base, headline, streams, rows = task.settings(), next(iter(task.measures)), {}, []
    for seed in range(500, 500 + args.players):
        steps = [row["values"] for row in play(task, seed, Aid(), log_steps=True).records if row["type"] == "step"]
        streams[seed] = np.array([task.world(np.random.default_rng(seed)).sense().values, *steps])
    for question, (representation, bin_s), stretch, step_size in product(QUESTIONS, CODES, STRETCHES, STEP_SIZES):
        recipe = Recipe(question, representation, step_size=step_size, bin_s=bin_s)
        cues = {name: replace(cue, lead_s=stretch * cue.lead_s, recipe=recipe) for name, cue in base.cues.items()}
        blocks = [play(task, seed, Recorded(cues, base, stream)) for seed, stream in streams.items()]
        score = np.mean([block.measures[headline] for block in blocks])
        rows.append([round(score, 2), question, representation, bin_s, stretch, step_size])
    rows.sort(key=lambda row: row[0], reverse=task.measures[headline].better == "higher")
    print_table([headline, "Question", "Representation", "bin_s", "Leads", "step_size"], rows[:8])


if __name__ == "__main__":
    main()
