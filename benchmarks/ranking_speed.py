"""What a ranking costs in `CoAgent`: CPU microseconds a sample, with its memory of transitions full."""

import time

import numpy as np

from coagent import CoAgent, Ranking
from coagent.reports.terminal import print_table

SIZES = [(1, 2), (16, 5), (16, 64), (256, 5), (256, 64)]  # signals and options
ROWS, ROWS_A_USE, STEPS = 2000, 20, 1000


def cost_us(job, count):
    start_s = time.process_time()
    job()
    return f"{1e6 * (time.process_time() - start_s) / count:.1f}"


def measure(signals, options):
    rng = np.random.default_rng(0)

    def rows(count, hold):
        made = rng.normal(size=(count, signals))
        made[:, 0] = np.repeat(np.cumsum(rng.integers(1, options, count // hold)) % options, hold)
        return made

    names = [f"s{i}" for i in range(signals)]
    ranking = Ranking({f"option{k}": f"s0 == {k}" for k in range(options)})
    agent, bare = CoAgent(names, 50, rankings={"next": ranking}), CoAgent(names, 50)
    agent.run(rows(600, 1))
    short, long = rows(ROWS, ROWS_A_USE), rows(10 * ROWS, ROWS_A_USE)
    stepped = short[:STEPS].tolist()
    agent.step(stepped[0]), bare.step(stepped[0])
    steps = [cost_us(lambda each=each: list(map(each.step, stepped)), STEPS) for each in (bare, agent)]
    return [signals, options, *steps, *(cost_us(lambda x=x: agent.run(x), len(x)) for x in (short, long))]


if __name__ == "__main__":
    header = ["signals", "options", "step, no ranking", "step", f"run, {ROWS:,} rows", f"run, {10 * ROWS:,}"]
    print_table(header, [measure(*size) for size in SIZES])
