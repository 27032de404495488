"""Working out the separator, title lines, header rows and decimal mark of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mode

from coagent.errors import CoAgentError
from coagent.recordings.cells import MISSING, decimal_mark, is_number, tidy
from coagent.recordings.names import unique
from coagent.recordings.recording import check_size, counted

JUDGED_LINES = 40
MAX_HEADER_ROWS = 3
MAX_METADATA_ROWS = 100
SEPARATORS = "\t;|, "  # the earlier wins a tie; a space stands for any run of blanks
SPACE_HANDICAP = 0.4  # blanks also occur inside dates and text

COMMENT = re.compile(r"\s*(#(?![A-Z/]+[\d/]*[!?]|N/A)|%|//)+")  # not a spreadsheet's #DIV/0!
MOMENT = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([t ].*)?|.{0,24}\d:\d\d[\d:.,]*(z| ?[ap]m| ?[+-][\d:]+| \d{4})?|[\d.]+ sec"
)
QUOTED = re.compile(r'(?<![^\t;|, \n])"(?:[^"]|""){0,10000}+"(?![^\t;|, \n])')

Row = list[str]


@dataclass(frozen=True)
class Layout:
    separator: str
    first_line: int  # of the data, counted from 0
    header: list[Row]  # no rows, or one to three, each as wide as the table
    width: int
    filled: int  # how many cells a row usually has, without empty ones at its end
    numeric: frozenset[int]  # the columns that mostly hold numbers or times
    decimal: str | None


def lines_of(text: str) -> list[str]:
    """A row with line breaks in a quoted cell is put on its first line, and its other lines are left empty."""
    lines = text.rstrip("\0").split("\n")
    if '"' not in text or not any(line.count('"') % 2 for line in lines):
        return lines
    rows = QUOTED.sub(lambda cell: cell[0].replace("\n", "\r"), "\n".join(lines)).split("\n")
    return [line for row in rows for line in (row.replace("\r", " "), *[""] * row.count("\r"))]


def split(line: str, separator: str) -> Row:
    line = line.replace("\t", " ").strip() if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def is_value(cell: str) -> bool:
    text = tidy(cell)
    return is_number(text) or MOMENT.fullmatch(text) is not None


def find_separator(lines: list[str]) -> str:
    """Of the separators that split most lines, the one that leaves the largest share of cells readable."""
    shares = {}
    for separator in SEPARATORS:
        rows = [split(line, separator) for line in lines]
        cells = [cell for row in rows for cell in row if tidy(cell) not in MISSING]
        if cells and 2 * sum(len(row) > 1 for row in rows) > len(rows):
            shares[separator] = sum(map(is_value, cells)) / len(cells) - SPACE_HANDICAP * (separator == " ")
    return max(shares, key=shares.__getitem__, default="\t")


def find_layout(lines: list[str]) -> Layout:
    """Judge by the last lines of the sample what data looks like, then find the first row like that."""
    content = [number for number, line in enumerate(lines) if line.strip(' \t,;|"') and not COMMENT.match(line)]
    judged = [lines[number] for number in content[len(content) // 2 :][-JUDGED_LINES:]]
    separator = find_separator(judged)
    if separator == "," and _is_one_column([lines[number] for number in content]):
        separator = ";"
    body = [row for line in judged if any(map(is_value, row := split(line, separator)))]
    if not body:
        raise CoAgentError(f"It has no rows of numbers in its first {counted(len(lines), 'line')}.")
    filled = mode(max(place for place, cell in enumerate(row, 1) if cell) for row in body)
    width = max(map(len, body))
    check_size(1, width)
    votes = Counter[int]()
    for row in body:
        votes.update({place: 1 if is_value(cell) else -1 for place, cell in _present(row)})

    above: list[tuple[int, Row]] = []
    for place, number in enumerate(content):
        row = split(lines[number], separator)
        later = (split(lines[other], separator) for other in content[place + 1 : place + MAX_METADATA_ROWS])
        headed = bool(above) and len(above[-1][1]) >= filled
        if (headed or len(row) >= filled) and _is_data(row, votes, headed) and not _is_metadata(row, votes, later):
            header = _header(above, body, filled, separator) or _comment_header(lines[:number], separator, filled)
            width = max([width, len(row), *map(len, header)])
            decimal = decimal_mark(tidy(cell) for row in body for cell in row)
            header = [row + [""] * (width - len(row)) for row in header]
            numeric = frozenset(place for place, vote in votes.items() if vote > 0)
            return Layout(separator, number, header, width, filled, numeric, decimal)
        above.append((number, row))
    raise CoAgentError("It has no rows of numbers below its header.")


def _present(row: Row) -> list[tuple[int, str]]:
    return [(place, cell) for place, cell in enumerate(row) if tidy(cell) not in MISSING]


def _is_one_column(lines: list[str]) -> bool:
    """One name over cells such as 0,25."""
    return "," not in lines[0] and not is_value(lines[0]) and all(map(is_value, lines[1:]))


def _is_data(row: Row, votes: Counter[int], headed: bool) -> bool:
    readable = [is_value(cell) for place, cell in _present(row) if votes[place] >= 0 or is_value(cell)]
    if not readable:
        return headed and any(row) and not _present(row) and "-" not in row  # NaN,NaN is data, and -,- is units
    # Channels are often named by number: "time,1,2,3", or ",0,1,2" as pandas writes them.
    numbered = row[1:] in ([str(start + place) for place in range(len(row) - 1)] for start in (0, 1))
    if not headed and numbered and (not is_value(row[0]) or (row[0] == "0" and row[1:3] == ["1", "2"])):
        return len(row) == 1 and is_value(row[0])
    return 2 * sum(readable) >= len(readable) + (not headed)


def _is_metadata(row: Row, votes: Counter[int], later: Iterator[Row]) -> bool:
    """A row such as "Gain,2,3": a label where the data has values, and a header still to come."""
    labelled = votes[0] > 0 and tidy(row[0]) not in MISSING and not is_value(row[0])
    return labelled and any(len(_present(other)) > 1 and not any(map(is_value, other)) for other in later)


def _header(above: list[tuple[int, Row]], body: list[Row], filled: int, separator: str) -> list[Row]:
    """The rows just above the data that name its columns."""
    rows: list[Row] = []
    for place, (number, row) in enumerate(reversed(above[-MAX_HEADER_ROWS:])):
        if len(row) == filled - 1 > 1 and _counts_up([other[0] for other in body]):
            row = ["", *row]  # R writes no name over its row numbers
        fits = len(row) == filled if separator == " " else len(row) >= filled
        if not rows and not fits and sum(not is_value(cell) for _, cell in _present(row)) > 1:
            raise CoAgentError(
                f"Line {number + 1} has {len(row)} names, but the rows below it have {filled} values. "
                "Put names that hold the separator in quotes, or start the line with # if it is no header."
            )
        is_title = not any(row[1:]) or any(map(is_value, row)) or above[-place][0] != number + 1
        if not fits or (rows and is_title):
            break
        rows.insert(0, row)
    return rows


def _counts_up(cells: Row) -> bool:
    return cells[0].isdecimal() and cells == [str(int(cells[0]) + step) for step in range(len(cells))]


def _comment_header(lines: list[str], separator: str, filled: int) -> list[Row]:
    """Names in a comment, as `numpy.savetxt` writes them."""
    mark = COMMENT.match(lines[-1]) if lines else None
    row = split(lines[-1][mark.end() :], separator) if mark else []
    return [row] if len(row) >= filled and (separator != " " or len(row) == filled) and ":" not in row[0] else []


def column_names(layout: Layout) -> dict[str, list[str]]:
    """Each column's name, and the header cells that were joined to make it."""
    rows = [list(row) for row in layout.header]
    for row, below in zip(rows, layout.header[1:], strict=False):
        for place in range(1, layout.width):
            if below[place] and not row[place]:  # a group's name stands over its first column only
                row[place] = row[place - 1]
    parts = [[row[place] for row in rows if row[place].strip("-")] for place in range(layout.width)]
    return dict(zip(unique("_".join(cells) for cells in parts), parts, strict=True))
