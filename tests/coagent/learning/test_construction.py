import numpy as np
import pytest

from coagent import CoAgent, Cue, Prediction
from coagent.kernels.agent.answers import NEWBORN, forget_feature
from coagent.kernels.agent.pool import FEATURES, YOUTH


def product_stream(steps=6000):
    """y is the product of a and b, three steps late."""
    a, b = np.sin(np.arange(steps) / 7.3), np.sign(np.random.default_rng(0).normal(size=steps // 40)).repeat(40)
    return np.column_stack([a, b, np.roll(a * b, 3)])


def trained(**switches):
    agent = CoAgent(["a", "b", "y"], 10, predictions={"y": Prediction("y", 0.3)}, **switches)
    return agent, agent.run(product_stream()).errors["y"][-2000:].mean()


def test_constructed_features_lower_the_error():
    assert trained()[1] < 0.7 * trained(construction=False)[1]


def test_removing_a_feature_moves_no_answer_and_leaves_nothing_to_inherit():
    _, shared, features, demons, _ = trained()[0]._learner.knowledge
    slot = 1 + int(features["utility"][1:].argmax())

    def answers():
        return demons["w"] @ shared[0].x + demons["easing"]

    before = answers()
    forget_feature(demons, shared[0], slot)
    assert answers() == pytest.approx(before, abs=1e-9)
    assert not demons["w"][..., slot].any()
    assert not demons["z"][..., slot].any()
    assert shared[0].covariance[slot].tolist() == (NEWBORN * np.eye(FEATURES)[slot]).tolist()


def test_the_young_and_the_parents_of_others_are_never_replaced():
    agent, _ = trained()
    pool, _, features, _, _ = agent._learner.knowledge
    replaced = 0
    for row in product_stream(400):
        before, births = features.copy(), pool[0].births
        agent.step(row)
        for slot in np.flatnonzero(features["born"] != before["born"]):
            replaced += 1
            assert births - before[slot].born >= YOUTH
            assert not any(slot in feature.source[: feature.parts] for feature in before)
    assert replaced > 20


def test_a_cue_replaces_questions_that_help_nothing():
    agent = CoAgent(["a", "b", "y"], 10, cues={"y": Cue("y > 0.8", 0.5)})
    agent.run(product_stream())
    demons = agent._learner.knowledge.demons
    assert (demons["born"][demons["channel"] < 0] > 0).any()
    assert (demons["born"][demons["channel"] >= 0] == 0).all()


def test_the_shared_gain_gives_the_least_squares_fit():
    """With no discount and no forgetting, the demons' rule must be exactly ridge regression."""
    import numba

    from coagent.kernels.agent.answers import DEMON, GAIN, learn, update_gain

    @numba.njit
    def fit(demons, gains, x, y):
        for t in range(len(y)):
            for i in range(FEATURES):
                gains[0].x[i] = x[t, i]
            update_gain(gains[0], 2.0, 0.0)
            learn(demons[0], gains[0], x[t + 1], y[t], 0.0, 0.0, 1.0)

    rng, demons, gains = np.random.default_rng(0), np.zeros(1, DEMON), np.zeros(1, GAIN)
    x, y = rng.normal(size=(301, FEATURES)), rng.normal(size=(300, 2))
    gains["covariance"] = np.eye(FEATURES)
    fit(demons, gains, x, y)
    exact = np.linalg.solve(x[:-1].T @ x[:-1] + 2 * np.eye(FEATURES), x[:-1].T @ y)
    np.testing.assert_allclose(demons[0].w, exact.T, atol=1e-9)
