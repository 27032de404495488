"""Time `Horde.step` beside other learners of general value functions, one Python call a step.

    python benchmarks/horde_speed.py [sizes] [sparse] [dense] [--threads N] [--cpu-time] [--peer-horde]

`sizes` has no peer: it times steps, saving and loading from one demon up.
`sparse` needs swifttd 0.2.2, which builds only with an older back end:
    pip install 'scikit-build-core<0.10' pybind11 && pip install --no-build-isolation swifttd==0.2.2
`dense` needs Python 3.13 and `pip install alberta-framework`. On a busy machine use `--threads 1 --cpu-time`.
The exit status is 1 if a bar is missed.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from coagent import Horde

STEPS, WARM_UP, TRACE_DECAY, STEP_SIZE = 400, 144, 0.9, 1e-4
DISCOUNTS = (0.95, 0.0, 0.8, 0.9875)
SPARSE_FEATURES, SENSORS, TILINGS, CELLS, PEER_SAMPLE = 6065, 57, 8, 12, 20
DENSE_FEATURES, DENSE_DEMONS = 256, 1000
SPARSE_BARS = {
    ("td", 1): 1,
    ("swift", 1): 1,
    ("td", 100): 100,
    ("swift", 100): 8,
    ("td", 2160): 100,
    ("swift", 2160): 8,
}


def microseconds(step, clock):
    """The mean time of a step, once traces have filled."""
    for t in range(WARM_UP):
        step(t)
    began = clock()
    for t in range(WARM_UP, STEPS):
        step(t)
    return 1e6 * (clock() - began) / (STEPS - WARM_UP)


def ours(rule, n_features, features, cumulants, options):
    discounts = np.resize(DISCOUNTS, cumulants.shape[1])
    horde = Horde(n_features, discounts, TRACE_DECAY, rule, STEP_SIZE, threads=options.threads)
    return microseconds(lambda t: horde.step(features[t], cumulants[t]), options.clock)


def nexting(rng):
    """The size of the Critterbot's nexting task: 457 of 6,065 tiles are active, and a few dozen change in a step."""
    angles = 2 * np.pi * (np.arange(STEPS)[:, None] / rng.uniform(100, 500, SENSORS) + rng.random(SENSORS))
    sensors = 0.5 + 0.4 * np.sin(angles) + rng.normal(0, 0.002, angles.shape)
    cells = (sensors[:, :, None] * CELLS + np.arange(TILINGS) / TILINGS).astype(np.int64).reshape(STEPS, -1)
    return np.column_stack([cells + np.arange(cells.shape[1]) * (CELLS + 1), [SPARSE_FEATURES - 1] * STEPS]), sensors


def sizes(options):
    """On the first 64 of the sparse workload's active features."""
    active, _ = nexting(np.random.default_rng(0))
    active, n_features = active[:, :64].copy(), 64 * (CELLS + 1)
    print(f"{'Rule':6}{'Demons':>8}{'step, us':>10}{'run, us':>10}{'File, MB':>10}{'save, ms':>10}{'load, ms':>10}")
    for rule in ("td", "swift", "gq"):
        for demons in (1, 100, 1000, 10_000):
            cumulants = np.random.default_rng(0).random((STEPS, demons))
            horde = Horde(n_features, np.resize(DISCOUNTS, demons), TRACE_DECAY, rule, threads=options.threads)
            horde.run(active[:WARM_UP], cumulants[:WARM_UP])
            with tempfile.TemporaryDirectory() as folder:
                path, times = Path(folder) / "horde", [options.clock()]
                for work in (
                    partial(horde.run, active, cumulants),
                    partial(horde.save, path),
                    partial(Horde.load, path),
                ):
                    work()
                    times.append(options.clock())
                megabytes, (run, save, load) = path.stat().st_size / 1e6, 1e3 * np.diff(times)
            figures = ours(rule, n_features, active, cumulants, options), 1e3 * run / STEPS, megabytes, save, load
            print(f"{rule:6}{demons:8,}" + "".join(f"{figure:10,.1f}" for figure in figures), flush=True)
    return True


def swifttd_microseconds(active, cumulants, clock):
    """Its learners are separate objects, so a sample of them gives the cost of any number."""
    import swifttd

    lists, signals = active.tolist(), cumulants[:, :PEER_SAMPLE].tolist()
    settings = (1e-5, 0.1, 0.999, 1e-3, 1e-10)
    peers = [
        swifttd.SwiftTDBinaryFeatures(SPARSE_FEATURES, TRACE_DECAY, STEP_SIZE, discount, *settings)
        for discount in np.resize(DISCOUNTS, len(signals[0]))
    ]
    each = microseconds(lambda t: [peer.step(lists[t], c) for peer, c in zip(peers, signals[t], strict=True)], clock)
    return each / len(peers) * cumulants.shape[1]


def sparse(options):
    rng, holds = np.random.default_rng(0), True
    active, sensors = nexting(rng)
    print(f"Sparse: {(active[1:] != active[:-1]).sum(1).mean():.0f} of {active.shape[1]} active features change a step")
    for demons in (1, 100, 2160):
        cumulants = sensors @ rng.dirichlet(np.full(SENSORS, 0.05), demons).T
        theirs = swifttd_microseconds(active, cumulants, options.clock)
        print(f"  {demons} demons: swifttd {theirs:,.0f} us")
        for rule in ("td", "swift", "gq"):
            mine, bar = ours(rule, SPARSE_FEATURES, active, cumulants, options), SPARSE_BARS.get((rule, demons))
            holds &= bar is None or theirs / mine >= bar
            print(f"    {rule:6}{mine:10,.1f} us {theirs / mine:7.1f}x" + (f" (bar {bar})" if bar else ""), flush=True)
    return holds


def alberta_paths(with_horde):
    """Each way to step in alberta-framework, as (name, first state, update). Updates return (state, values)."""
    import alberta_framework as peer
    import jax
    import jax.numpy as jnp

    discounts = np.resize(DISCOUNTS, DENSE_DEMONS)
    gammas, lms = jnp.asarray(discounts), peer.LinearLearner(peer.LMS(STEP_SIZE))
    tidbd = peer.TDLinearLearner(peer.TDIDBD(STEP_SIZE, trace_decay=TRACE_DECAY))

    def many(learner):
        return jax.tree.map(lambda leaf: jnp.stack([jnp.asarray(leaf)] * DENSE_DEMONS), learner.init(DENSE_FEATURES))

    def update_lms(state, x, c, x_next):
        values = jax.vmap(lms.predict, (0, None))(state, x_next)
        return jax.vmap(lms.update, (0, None, 0))(state, x, c[:, None] + gammas[:, None] * values).state, values

    def update_tidbd(state, x, c, x_next):
        result = jax.vmap(tidbd.update, (0, None, 0, None, 0))(state, x, c, x_next, gammas)
        return result.state, result.prediction

    yield "LinearLearner under vmap, as TD(0) with no traces", many(lms), update_lms
    yield "TDLinearLearner (TIDBD) under vmap", many(tidbd), update_tidbd
    if with_horde:
        kind = peer.DemonType.PREDICTION
        demons = [
            peer.GVFSpec(name=f"d{k}", demon_type=kind, gamma=gamma, lamda=TRACE_DECAY, cumulant_index=k)
            for k, gamma in enumerate(discounts)
        ]
        horde = peer.HordeLearner(peer.create_horde_spec(demons), hidden_sizes=(), step_size=STEP_SIZE)

        def update_horde(state, x, c, x_next):
            result = horde.update(state, x, c, x_next)
            return result.state, result.predictions

        yield "HordeLearner with no hidden layer", horde.init(DENSE_FEATURES, jax.random.key(0)), update_horde


def jax_microseconds(state, update, xs, cumulants, clock):
    """Compiled, with the state updated in place and the inputs already on the device."""
    import jax

    compiled, state = jax.jit(update, donate_argnums=0), jax.tree.map(jax.numpy.array, state)
    xs, cumulants = ([jax.numpy.asarray(row) for row in table] for table in (xs, cumulants))

    def step(t):
        nonlocal state
        state, values = compiled(state, xs[t - 1], cumulants[t], xs[t])
        values.block_until_ready()

    return microseconds(step, clock)


def dense(options):
    rng, theirs = np.random.default_rng(0), []
    xs, cumulants = rng.normal(size=(STEPS, DENSE_FEATURES)), rng.normal(size=(STEPS, DENSE_DEMONS))
    print(f"Dense: {DENSE_FEATURES} features, all changing, and {DENSE_DEMONS:,} demons")
    for name, state, update in alberta_paths(options.peer_horde):
        theirs.append(jax_microseconds(state, update, xs, cumulants, options.clock))
        print(f"  {name}: {theirs[-1]:,.0f} us", flush=True)
    mine = {rule: ours(rule, DENSE_FEATURES, xs, cumulants, options) for rule in ("td", "swift", "gq")}
    for rule, cost in mine.items():
        print(f"    {rule:6}{cost:8,.0f} us {min(theirs) / cost:6.1f}x the fastest, {theirs[1] / cost:.1f}x TIDBD")
    return all(min(theirs) / mine[rule] >= 2 for rule in ("td", "swift", "gq"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["sizes"], help="any of sizes (the default), sparse and dense")
    parser.add_argument("--threads", type=int, help="ours; every core by default")
    parser.add_argument("--cpu-time", dest="clock", action="store_const", const=time.process_time)
    parser.add_argument("--peer-horde", action="store_true", help="also HordeLearner, which takes minutes to compile")
    parser.set_defaults(clock=time.perf_counter)
    arguments = parser.parse_args()
    verdicts = [{"sizes": sizes, "sparse": sparse, "dense": dense}[part](arguments) for part in arguments.parts]
    sys.exit(not all(verdicts))
