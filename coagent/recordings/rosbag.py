"""ROS 2 bags (MCAP or SQLite), read without ROS.

Each message of the leading topic makes a row. Other topics give the last value received by then, never a later one.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coagent.errors import CoAgentError, import_extra, unknown_name
from coagent.recordings.names import words
from coagent.recordings.recording import MAX_NESTING, Hints, Table, check_size, part_rows

JOINT_STATE = "sensor_msgs/msg/JointState"
QUANTITIES = ("position", "velocity", "effort")
LONGEST_ARRAY = 64
PROBED_MESSAGES = 100
STAMPED, RECEIVED = "/stamped", "/received"  # no signal's name starts with a slash
NOT_SIGNALS = (
    *(f"{package}/" for package in ("rcl_interfaces", "rosgraph_msgs", "rosbag2_interfaces", "tf2_msgs")),
    *(f"sensor_msgs/msg/{kind}" for kind in ("Image", "CompressedImage", "CameraInfo", "PointCloud")),
    "visualization_msgs/",
)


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
    notes: list[str] = []
    return Table(_frames(path, hints, notes), notes)


def _frames(path: Path, hints: Hints, notes: list[str]) -> Iterator[pd.DataFrame]:
    stores = import_extra("rosbags.typesys", "ros")
    standard = stores.get_typestore(stores.Stores.LATEST)  # bags before Iron carry no definitions
    with import_extra("rosbags.highlevel", "ros").AnyReader([path], default_typestore=standard) as reader:
        topics = _choose(reader, hints, notes)
        leader = next((topic for topic in topics if _has_numbers(reader, topic)), None)
        if leader is None:
            raise CoAgentError(" ".join(["This bag has no topic with numbers in it.", *notes]))
        if len(topics) > 1:
            notes.append(f"Rows follow {leader}; other topics give their last value. Choose topics with --topic.")
        clock = None
        for names, rows in _rows(reader, topics, leader):
            frame = pd.DataFrame(np.array([row + [np.nan] * (len(names) - len(row)) for row in rows]), columns=names)
            stamps = frame[STAMPED]
            clock = clock or (STAMPED if stamps.all() and stamps.nunique() > 1 else RECEIVED)
            time_ns = stamps.replace(0, np.nan) if clock == STAMPED else frame[RECEIVED]
            signals = frame.drop(columns=[STAMPED, RECEIVED])
            yield pd.concat([time_ns.rename("time_ns"), signals], axis=1)


def _messages(reader: Any, topics: list[str]) -> Iterator[tuple[str, int, Any]]:
    connections = [connection for connection in reader.connections if connection.topic in topics]
    for connection, received_ns, raw in reader.messages(connections):
        yield connection.topic, received_ns, reader.deserialize(raw, connection.msgtype)


def _has_numbers(reader: Any, topic: str) -> bool:
    return any(_readings(message, topic)[0] for _, _, message in islice(_messages(reader, [topic]), PROBED_MESSAGES))


def _rows(reader: Any, topics: list[str], leader: str) -> Iterator[tuple[list[str], list[list[float]]]]:
    """Names and rows, in parts. A signal's column starts with its first message."""
    latest: dict[str, float] = {STAMPED: 0, RECEIVED: 0}
    rows: list[list[float]] = []
    for topic, received_ns, message in _messages(reader, topics):
        names, values = _readings(message, topic)
        latest.update(zip(names, values, strict=True))
        check_size(1, len(latest))
        if topic == leader and names:
            latest[STAMPED], latest[RECEIVED] = _stamp(message), received_ns
            rows.append(list(latest.values()))
            if len(rows) >= part_rows(len(latest)):
                yield list(latest), rows
                rows = []
    if rows:
        yield list(latest), rows


def _stamp(message: Any) -> int:
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return int(stamp.sec * 10**9 + stamp.nanosec) if stamp else 0
