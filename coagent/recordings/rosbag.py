"""ROS 2 bags (MCAP or SQLite), read without ROS.

Each message of the leading topic makes a row. Other topics give the last value received by then, never a later one.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from coagent.errors import CoAgentError, import_extra, unknown_name
from coagent.recordings.names import words
from coagent.recordings.recording import MAX_NESTING, Floats, Hints, Table, check_size

JOINT_STATE = "sensor_msgs/msg/JointState"
QUANTITIES = ("position", "velocity", "effort")
LONGEST_ARRAY = 64
NOT_SIGNALS = (
    *(f"{package}/" for package in ("rcl_interfaces", "rosgraph_msgs", "rosbag2_interfaces", "tf2_msgs")),
    *(f"sensor_msgs/msg/{kind}" for kind in ("Image", "CompressedImage", "CameraInfo", "PointCloud")),
    "visualization_msgs/",
)

Groups = dict[tuple[str, ...], tuple["array[int]", "array[float]"]]  # messages with these names: places and values


def is_rosbag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in (".mcap", ".db3")


def _numbers(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, float]]:
    if isinstance(value, bool | int | float):
        yield name, value
    elif depth > MAX_NESTING:
        return
    elif isinstance(value, list | np.ndarray):
        if len(value) <= LONGEST_ARRAY:
            for place, member in enumerate(value.tolist() if isinstance(value, np.ndarray) else value):
                yield from _numbers(member, f"{name}_{place}", depth + 1)
    else:
        for field in getattr(value, "__dataclass_fields__", ()):
            if field.islower() and field not in ("header", "layout", "stamp") and not field.endswith("covariance"):
                yield from _numbers(getattr(value, field), name if field == "data" else f"{name}_{field}", depth + 1)


@lru_cache(maxsize=256)
def _joint_names(topic: str, joints: tuple[str, ...], counts: tuple[int, ...]) -> tuple[str, ...]:
    prefix = "" if topic == "/joint_states" else f"{_stem(topic)}_"
    return tuple(f"{prefix}{joint}_{kind}" for kind, n in zip(QUANTITIES, counts, strict=True) for joint in joints[:n])


@lru_cache(maxsize=256)
def _stem(topic: str) -> str:
    return "_".join(words(topic))


def _readings(message: Any, topic: str) -> tuple[tuple[str, ...], Iterable[float]]:
    """Names and values. Joints go by name, because publishers differ in order; velocity and effort may be empty."""
    if message.__msgtype__ != JOINT_STATE:
        numbers = dict(_numbers(message, _stem(topic)))
        return tuple(numbers), numbers.values()
    lists = [getattr(message, kind).tolist()[: len(message.name)] for kind in QUANTITIES]
    return _joint_names(topic, tuple(message.name), tuple(map(len, lists))), chain(*lists)


def _choose(reader: Any, hints: Hints, notes: list[str]) -> list[str]:
    """The topics to read, with the leading one first: the user's first, else the busiest joint state or topic."""
    topics = {name: topic for name, topic in reader.topics.items() if topic.msgcount}
    known = [name for name, topic in topics.items() if topic.msgtype in reader.typestore.types]
    asked = ["/" + name.lstrip("/") if name not in topics else name for name in hints.topics]
    for name in asked:
        if name not in known:
            raise unknown_name("readable topic", name, known)
    chosen = asked or sorted(
        (name for name in known if not topics[name].msgtype.startswith(NOT_SIGNALS)),
        key=lambda name: (topics[name].msgtype != JOINT_STATE, -topics[name].msgcount),
    )
    if not asked and (skipped := [name for name in topics if name not in chosen]):
        notes.append(f"These topics hold no signals, or the bag does not define their type: {', '.join(skipped)}.")
    return chosen


def read_rosbag(path: Path, hints: Hints) -> Table:
    stores = import_extra("rosbags.typesys", "ros")
    standard = stores.get_typestore(stores.Stores.LATEST)  # bags before Iron carry no definitions
    notes: list[str] = []
    arrivals: dict[str, array[int]] = defaultdict(lambda: array("q"))  # place in the bag, stamp, time received
    groups: Groups = defaultdict(lambda: (array("q"), array("d")))
    with import_extra("rosbags.highlevel", "ros").AnyReader([path], default_typestore=standard) as reader:
        topics = _choose(reader, hints, notes)
        connections = [connection for connection in reader.connections if connection.topic in topics]
        for place, (connection, received, raw) in enumerate(reader.messages(connections) if connections else ()):
            message = reader.deserialize(raw, connection.msgtype)
            names, values = _readings(message, connection.topic)
            if names:
                places, numbers = groups[names]
                places.append(place)
                numbers.extend(values)
                arrivals[connection.topic].extend((place, _stamp(message), received))
                check_size(len(places), len(names))
    leader = next((topic for topic in topics if topic in arrivals), None)
    if leader is None:
        raise CoAgentError(" ".join(["This bag has no topic with numbers in it.", *notes]))
    rows, sampled, received = np.reshape(arrivals[leader], (-1, 3)).T
    if len(arrivals) > 1:
        notes.append(f"Rows follow {leader}; other topics give their last value. Choose topics with --topic.")
    time_ns = sampled if sampled.all() and np.ptp(sampled) else received
    return Table(pd.DataFrame({"time_ns": time_ns, **_last_values(groups, rows)}), notes)


def _last_values(groups: Groups, rows: NDArray[np.int64]) -> dict[str, Floats]:
    """Each signal's latest value at each of these places in the bag."""
    parts = defaultdict(list)
    for names, (places, numbers) in groups.items():
        for name, column in zip(names, np.reshape(numbers, (-1, len(names))).T, strict=True):
            parts[name].append((np.asarray(places), column))
    check_size(len(rows), len(parts))
    columns = {}
    for name, pieces in parts.items():
        seen, values = map(np.concatenate, zip(*pieces, strict=True))
        order = np.argsort(seen, kind="stable")
        columns[name] = np.append(np.nan, values[order])[np.searchsorted(seen[order], rows, side="right")]
    return columns


def _stamp(message: Any) -> int:
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return int(stamp.sec * 10**9 + stamp.nanosec) if stamp else 0
