"""The worlds by name, including Gymnasium's toy-text ones."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from coagent.errors import import_extra, unknown_name
from studies.worlds.continuing import access_control, garnet, river_swim
from studies.worlds.rooms import foraging, four_rooms, two_rooms
from studies.worlds.tabular import TabularWorld, tabulate


def toy_text(name: str) -> TabularWorld:
    """A Gymnasium toy-text environment, from the transition table that its own `step` draws on, with no time limit."""
    gymnasium = import_extra("gymnasium", "gymnasium")
    newest = gymnasium.envs.registration.find_highest_version(None, name)
    environment = gymnasium.make(f"{name}-v{newest}").unwrapped

    def outcomes(state: int, action: int) -> Iterator[tuple[float, int | None, float]]:
        for chance, following, reward, ended in environment.P[state][action]:
            yield chance, None if ended else int(following), reward

    start = {state: chance for state, chance in enumerate(environment.initial_state_distrib) if chance > 0}
    return tabulate(start, int(environment.action_space.n), outcomes)


WORLDS: dict[str, Callable[[], TabularWorld]] = {
    "river-swim": river_swim,
    "river-swim-hard": partial(river_swim, hard=True),
    "access-control": access_control,
    "garnet": garnet,
    "two-rooms": two_rooms,
    "four-rooms": four_rooms,
    "foraging": foraging,
    "foraging-slippery": partial(foraging, slip=1 / 3),
    "taxi": partial(toy_text, "Taxi"),
    "frozen-lake": partial(toy_text, "FrozenLake8x8"),
}


@cache
def load_world(name: str) -> TabularWorld:
    """The tables are shared among callers, who must not change them."""
    if name not in WORLDS:
        raise unknown_name("world", name, WORLDS)
    return WORLDS[name]()
