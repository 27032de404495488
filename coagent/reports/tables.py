"""Tables as files that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd

from coagent.files import replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_text(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers pass unchanged."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" \n").startswith(FORMULA_STARTS) else cell


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map(as_text)
    return safe.rename(columns=as_text)


def write_csv(table: pd.DataFrame, path: Path, separator: str = ",", missing: str = "", bom: bool = False) -> None:
    """Write the whole table or nothing, as UTF-8. Excel needs `bom` to read letters outside ASCII."""
    encoding = "utf-8-sig" if bom else "utf-8"
    with replacing(path) as file:
        spreadsheet_safe(table).to_csv(
            file, sep=separator, na_rep=missing, index=False, encoding=encoding, lineterminator="\n"
        )
