"""A separate table of ids and labels, joined to the records."""

from dataclasses import replace

import numpy as np
import pandas as pd

from strucker.io.cells import as_text
from strucker.io.delimited import Table
from strucker.io.formats import as_utf8
from strucker.io.records import Records, Request, fold, listed
from strucker.io.source import PathLike, ReadError, Source

LABEL_NAMES = ("label", "labels", "class", "target", "y")


def join_labels(inputs: list[Records], path: PathLike, request: Request) -> list[Records]:
    """The records, with their fields taken from the row of `path` that has their id."""
    source = Source.of(path)
    if sum(records.ids.dtype != object for records in inputs) > 1:
        raise ReadError(
            f"{source.name} cannot be matched to several files without ids. Give each a column 'id'."
        )
    known = {str(name) for records in inputs for name in records.ids}
    faults: dict[int, str] = {}
    with as_utf8(source):
        anchors = [name for name in (request.target, request.group, "id", "label") if name]
        table = Table(source, anchors, is_data=lambda cells, _: not known.isdisjoint(cells))
        frame = table.parse(range(len(table.names)), faults)
    if faults:
        raise ReadError(f"{table.place(min(faults))}: {faults[min(faults)]}.")
    columns = [as_text(column) for _, column in frame.items()]
    key = _id_column(table, columns, known, request.target)
    others = [name for i, name in enumerate(table.names) if i != key and any(columns[i])]
    default = request.target or _label_column([n for n in others if n != request.group], source.name)

    rows = pd.DataFrame(dict(enumerate(columns)), dtype=object).drop_duplicates()
    rows = rows[rows[key].isin(known)]
    if (repeated := rows[key].duplicated()).any():
        position = repeated.idxmax()
        raise ReadError(f"{table.place(position)}: {rows[key][position]!r} has another row, which differs.")
    rows = rows.set_index(key, drop=False).set_axis(table.names, axis=1)

    def joined(records: Records) -> Records:
        ids = records.ids.astype(str)
        absent = np.flatnonzero(rows.index.get_indexer(ids) < 0).tolist()
        missing = {i: f"{source.name} has no row for {str(ids[i])!r}" for i in absent}
        return replace(
            records,
            fields=lambda: rows.reindex(ids),
            faults=missing | records.faults,
            decimal=table.decimal,
            default_target=default,
        )

    return [joined(records) for records in inputs]


def _id_column(table: Table, columns: list[np.ndarray], known: set[str], target: str | None) -> int:
    """The column with most of the ids. Labels, ranks and row numbers can equal ids by chance."""
    names, where = list(map(fold, table.names)), table.source.name
    labels = (fold(target),) if target else LABEL_NAMES
    matches = [0 if n in labels else len(known.intersection(c)) for n, c in zip(names, columns, strict=True)]
    if not max(matches):
        raise ReadError(f"{where} has none of the items' ids, such as {min(known)!r}.")
    best = [i for i, count in enumerate(matches) if count == max(matches)]
    best = [i for i in best if names[i] == "id"] or best
    if table.has_header and any((columns[i] != columns[best[0]]).any() for i in best):
        tied = listed(table.names[i] for i in best)
        raise ReadError(f"{where}: the columns {tied} all hold the items' ids. Name the right one 'id'.")
    return best[0]


def _label_column(names: list[str], where: str) -> str:
    found = names if len(names) == 1 else [name for name in names if fold(name) in LABEL_NAMES]
    if len(found) != 1:
        raise ReadError(
            f"{where}: choose the labels with target= (--target) among: {listed(names) or 'none'}."
        )
    return found[0]
