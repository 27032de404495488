"""How fast `coagent replay` is on an hour of 16 signals at 100 Hz, for each file type.

    python benchmarks/replay_speed.py [--minutes 60] [--read-only]

Reading is set beside the plain library call that only loads the same file.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.io import loadmat, savemat

from coagent.recordings.read import read_recording

RATE_HZ, SIGNALS = 100, 16


def make_frame(minutes):
    time_s = np.arange(int(minutes * 60 * RATE_HZ)) / RATE_HZ
    waves = np.sin(time_s[:, None] * np.linspace(1, 4, SIGNALS))
    noisy = waves + np.random.default_rng(0).normal(0, 0.02, waves.shape)
    return pd.DataFrame(noisy.round(6)).add_prefix("s").assign(time_s=time_s)


def write_lerobot(frame, path):
    (path / "meta").mkdir(parents=True)
    (path / "data").mkdir()
    rows = np.arange(len(frame))
    state = list(frame.drop(columns="time_s").to_numpy(np.float32))
    data = {"observation.state": state, "timestamp": rows % 6000 / RATE_HZ, "episode_index": rows // 6000}
    pd.DataFrame(data).to_parquet(path / "data" / "file-000.parquet")
    features = {key: {"dtype": "float32"} for key in data}
    (path / "meta" / "info.json").write_text(json.dumps({"fps": RATE_HZ, "features": features}), encoding="utf-8")


def write_bag(frame, path):
    store, kind = get_typestore(Stores.LATEST), "sensor_msgs/msg/JointState"
    state, header, stamp = (store.types[k] for k in (kind, "std_msgs/msg/Header", "builtin_interfaces/msg/Time"))
    names, empty = list(frame.columns[:-1]), np.empty(0)
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/joint_states", kind, typestore=store)
        for step, row in enumerate(np.ascontiguousarray(frame[names])):
            time_ns = 10**18 + step * 10**9 // RATE_HZ
            message = state(header(stamp(*divmod(time_ns, 10**9)), ""), names, row, empty, empty)
            writer.write(connection, time_ns, store.serialize_cdr(message, kind))


def write_european(frame, path):
    moments = pd.to_datetime(1.7e9 + frame.time_s, unit="s").dt.round("ms")
    frame.assign(time_s=moments).to_csv(path, sep=";", decimal=",", index=False)


FORMATS = {
    "plain.csv": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "dates-and-commas.csv": (
        write_european,
        lambda path: pd.read_csv(path, sep=";", decimal=",", parse_dates=["time_s"]),
    ),
    "blanks.txt": (lambda frame, path: frame.to_csv(path, sep=" ", index=False), lambda p: pd.read_csv(p, sep=r"\s+")),
    "lines.jsonl": (
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        lambda path: pd.read_json(path, lines=True),
    ),
    "table.parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "fields.npy": (lambda frame, path: np.save(path, frame.to_records(index=False)), np.load),
    "vectors.mat": (lambda frame, path: savemat(path, {name: frame[name].to_numpy() for name in frame}), loadmat),
    "lerobot": (write_lerobot, None),
    "bag": (write_bag, None),
}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def time_command(path, *flags):
    words = [sys.executable, "-m", "coagent", "replay", path, "--when", "s0 > 0.9", "--lead", "0.5", *flags]
    return timed(subprocess.run, words, check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--read-only", action="store_true", help="do not time whole commands")
    args = parser.parse_args()
    frame = make_frame(args.minutes)
    print(f"{len(frame):,} rows of {SIGNALS} signals\n{'File':<24}{'Read (s)':>10}{'Library alone (s)':>20}")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, (write, load) in FORMATS.items():
            write(frame, folder / file)
            ours = min(timed(read_recording, folder / file) for _ in range(2))
            print(f"{file:<24}{ours:>10.2f}" + (f"{timed(load, folder / file):>20.2f}" if load else ""))
        if args.read_only:
            return
        frame.head(30 * RATE_HZ).to_csv(folder / "short.csv", index=False)
        time_command(folder / "short.csv")  # compiles
        print(f"\nWhole command, 30 s of data: {time_command(folder / 'short.csv'):.1f} s")
        print(f"Whole command, plain.csv: {time_command(folder / 'plain.csv'):.1f} s")
        extras = ["--report", folder / "report.html", "--outputs", folder / "steps.csv", "--save", folder / "a.agent"]
        print(f"With --report, --outputs and --save: {time_command(folder / 'plain.csv', *extras):.1f} s")


if __name__ == "__main__":
    main()
