"""Grid worlds: the two and four rooms of Sutton et al. (2022, arXiv 2202.03466), and foraging among rooms.

In a map, # is wall, S the start, G the goal, H a hallway, x costs 1 to step on, and digits are food patches.
"""

from collections.abc import Iterator

from studies.worlds.tabular import TabularWorld, tabulate

Place = tuple[int, int]

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))  # up, right, down, left, as (row, column)

TWO_ROOMS = """
###############
#.xxxx.#......#
#.xxxx.#......#
#Sxxxx.H......#
#.xxxx.#......#
#.xxxx.#......#
#......#..G...#
###############
"""
FOUR_ROOMS = """
#############
#.....#.....#
#.....#.....#
#.....H.....#
#S....#.....#
#.....#.....#
##H####.....#
#.xxx.###H###
#.xxx.#.....#
#.xxx.#G....#
#.xxx.H.....#
#.....#.....#
#############
"""
FORAGING = """
###########
#0...#...1#
#....H....#
#....#....#
##H#####H##
#....#....#
#.S..H....#
#2...#...3#
###########
"""


def read_map(text: str) -> dict[Place, str]:
    """Every place that is not wall, with its mark."""
    lines = enumerate(text.split())
    return {(row, column): mark for row, line in lines for column, mark in enumerate(line) if mark != "#"}


def marked(text: str, marks: str) -> list[Place]:
    """The places with these marks, in the order of the marks."""
    return [place for mark in marks for place, found in read_map(text).items() if found == mark]


def steps_from(floor: dict[Place, str], place: Place, action: int, slip: float) -> Iterator[tuple[float, Place]]:
    """Where an action may lead. With chance `slip` it goes in one of the other three directions."""
    for direction, (down, right) in enumerate(MOVES):
        target = place[0] + down, place[1] + right
        yield 1 - slip if direction == action else slip / 3, target if target in floor else place


def rooms(text: str, slip: float = 0.0) -> TabularWorld:
    """Reaching the goal pays 1 and ends the episode. The observation is the row and the column."""
    floor = read_map(text)

    def outcomes(place: Place, action: int) -> Iterator[tuple[float, Place | None, float]]:
        for chance, target in steps_from(floor, place, action, slip):
            yield (chance, None, 1.0) if floor[target] == "G" else (chance, target, -float(floor[target] == "x"))

    return tabulate({marked(text, "S")[0]: 1.0}, len(MOVES), outcomes)


def two_rooms() -> TabularWorld:
    return rooms(TWO_ROOMS)


def four_rooms() -> TabularWorld:
    return rooms(FOUR_ROOMS, slip=1 / 3)


def foraging(text: str = FORAGING, slip: float = 0.0) -> TabularWorld:
    """Eating from the ripe patch pays 1, and another ripens at random. Observed: row, column and the ripe patch."""
    floor, patches = read_map(text), marked(text, "0123456789")

    def outcomes(state: tuple[int, int, int], action: int) -> Iterator[tuple[float, tuple[int, int, int], float]]:
        ripe = state[2]
        for chance, target in steps_from(floor, state[:2], action, slip):
            eaten = target == patches[ripe]
            following = [patch for patch in range(len(patches)) if (patch != ripe) == eaten]
            for patch in following:
                yield chance / len(following), (*target, patch), float(eaten)

    start = marked(text, "S")[0]
    return tabulate({(*start, patch): 1 / len(patches) for patch in range(len(patches))}, len(MOVES), outcomes)
