"""Text, tables and progress in a terminal. Users' text is never read as markup or as control codes."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich import box
from rich.console import Console
from rich.progress import Progress, TextColumn
from rich.table import Table
from rich.text import Text

PIPE_WIDTH = 160

_CONTROLS = {code: "?" for code in [*range(32), *range(127, 160)] if code != ord("\n")}


def _plain(text: object, style: str = "") -> Text:
    return Text(str(text).translate(_CONTROLS), style)


def print_text(text: str, style: str = "") -> None:
    Console().print(_plain(text, style), soft_wrap=True)


def print_aside(text: str) -> None:
    """On standard error, so that it never mixes with JSON."""
    Console(stderr=True).print(_plain(text), soft_wrap=True)


def _width() -> int:
    console = Console()
    return console.width if console.is_terminal else PIPE_WIDTH


def print_wide_table(header: Sequence[str], rows: Sequence[Sequence[object]], labels: int) -> None:
    """As several tables if it is wider than the terminal. Each repeats the first `labels` columns."""
    widths = [
        3 + max(map(len, [*title.split(), *(str(row[place]) for row in rows)])) for place, title in enumerate(header)
    ]
    parts, width = [list(range(labels))], _width()
    for place in range(labels, len(header)):
        if len(parts[-1]) > labels and sum(widths[other] for other in [*parts[-1], place]) > width:
            parts.append(list(range(labels)))
        parts[-1].append(place)
    for places in parts:
        print_table([header[place] for place in places], [[row[place] for place in places] for row in rows])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(_plain(title), overflow="fold")
    for row in rows:
        table.add_row(*map(_plain, row))
    Console(width=_width()).print(table, "")


def print_json(record: object) -> None:
    """One line of strict JSON in ASCII: NaN and infinities become null."""
    print(json.dumps(json.loads(msgspec.json.encode(record))))


@contextmanager
def progress_bar(label: str, total: int, done: int = 0) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar on standard error, shown only in a terminal."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda amount: bar.advance(task, amount)
