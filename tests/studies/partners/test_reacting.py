import numpy as np
import pytest

from studies.partners.reacting import watcher, work


@pytest.mark.parametrize(("reaction_s", "best_s", "rivals_s"), [(0.2, 0.4, (0.25, 0.625)), (1.2, 1.6, (1.0, 2.5))])
def test_each_partner_ends_up_with_the_lead_that_is_best_for_it(reaction_s, best_s, rivals_s):
    def rate(agent, strikes):
        rewards, seconds, _ = work(agent, reaction_s, strikes, np.random.default_rng(0))
        return rewards[strikes // 2 :].sum() / seconds[strikes // 2 :].sum()

    agent, best = watcher("auto"), rate(watcher(best_s), 70)
    assert best > max(rate(watcher(lead_s), 70) for lead_s in rivals_s)
    assert rate(agent, 250) > 0.95 * best
    assert agent.leads_s() == {"strike": best_s}
