"""ROS 2 bags (MCAP or SQLite), read without ROS.

Each message of the leading topic makes a row. Other topics give the last value received by then, never a later one.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from coagent.errors import CoAgentError, import_extra, unknown_name
from coagent.recordings.names import words
from coagent.recordings.recording import MAX_NESTING, Hints, Table, check_size

JOINT_STATE = "sensor_msgs/msg/JointState"
LONGEST_ARRAY = 64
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


def _joints(message: Any, prefix: str) -> Iterator[tuple[str, float]]:
    """By name, because publishers differ in order. Velocity and effort may be empty."""
    for quantity in ("position", "velocity", "effort"):
        for joint, value in zip(message.name, getattr(message, quantity).tolist(), strict=False):
            yield f"{prefix}{joint}_{quantity}", value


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
    arrivals: dict[str, array[int]] = defaultdict(lambda: array("q"))
    stamps: dict[str, array[int]] = defaultdict(lambda: array("q"))
    columns: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("q"), array("d")))
    with import_extra("rosbags.highlevel", "ros").AnyReader([path], default_typestore=standard) as reader:
        topics = _choose(reader, hints, notes)
        stems = {topic: "_".join(words(topic)) for topic in topics}
        connections = [connection for connection in reader.connections if connection.topic in topics]
        for order, (connection, received, raw) in enumerate(reader.messages(connections) if connections else ()):
            message, topic = reader.deserialize(raw, connection.msgtype), connection.topic
            if connection.msgtype == JOINT_STATE:
                readings = list(_joints(message, "" if topic == "/joint_states" else f"{stems[topic]}_"))
            else:
                readings = list(_numbers(message, stems[topic]))
            for name, value in readings:
                orders, values = columns[name]
                orders.append(order)
                values.append(value)
            if readings:
                arrivals[topic].append(order)
                stamps[topic].extend((_stamp(message), received))
                check_size(len(arrivals[topic]), len(columns))
    leader = next((topic for topic in topics if topic in arrivals), None)
    if leader is None:
        raise CoAgentError(" ".join(["This bag has no topic with numbers in it.", *notes]))
    sampled, received = np.reshape(stamps[leader], (-1, 2)).T
    table = {"time_ns": sampled if sampled.all() and np.ptp(sampled) else received}
    for name, (orders, values) in columns.items():
        table[name] = np.append(np.nan, values)[np.searchsorted(orders, arrivals[leader], side="right")]
    if len(arrivals) > 1:
        notes.append(f"Rows follow {leader}; other topics give their last value. Choose topics with --topic.")
    return Table(pd.DataFrame(table), notes)


def _stamp(message: Any) -> int:
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return int(stamp.sec * 10**9 + stamp.nanosec) if stamp else 0
