from types import SimpleNamespace

from studies.study.journal import decode_record, scan


def read_journal(path):
    damaged = []
    return SimpleNamespace(records=[record for record, _ in scan(path, decode_record, damaged)], damaged_lines=damaged)
