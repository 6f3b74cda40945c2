"""GraphML files, and collections in the format of TUDataset (Morris et al. 2020)."""

import re
from collections.abc import Sequence
from operator import length_hint
from typing import Any
from xml.etree.ElementTree import Element, ParseError, fromstring

import networkx as nx
import numpy as np
import pandas as pd

from strucker.io.records import Records, Request, objects
from strucker.io.source import ReadError, Source, plain_name

TU_MARK = "_graph_indicator.txt"
_NAMESPACE = "{http://graphml.graphdrawing.org/xmlns}"


def read_graphml(source: Source, request: Request) -> Records:
    return read_graphml_files([source])


def read_graphml_files(sources: Sequence[Source]) -> Records:
    graphs, ids, places = [], [], []
    for source in sources:
        for number, (name, graph) in enumerate(_graphs_in(source), 1):
            graphs.append(graph)
            ids.append(str(graph.graph.get("id") or graph.graph.get("name") or name))
            places.append(f"{source.name}, graph {number}")

    def fields() -> pd.DataFrame:
        return pd.DataFrame([graph.graph for graph in graphs], index=range(len(graphs)), dtype=object)

    return Records("graphs", objects(graphs), objects(ids), places.__getitem__, fields, is_class=len(ids) > 1)


def _graphs_in(source: Source) -> list[tuple[str, nx.Graph]]:
    """Each with a name. `nx.read_graphml` would keep the first graph only."""
    try:
        root = fromstring(source.read())
        if root.tag == "graphml":
            for element in root.iter():
                element.tag = _NAMESPACE * (element.tag[0] != "{") + element.tag
        for default in root.iterfind("{*}key/{*}default"):
            default.text = default.text or ""  # networkx would make it "None".
        keys, defaults = nx.GraphMLReader().find_graphml_keys(root)
        elements = root.findall(f"{_NAMESPACE}graph")
        graphs = [_graph_of(element, keys, defaults) for element in elements]
    except (ParseError, nx.NetworkXError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise ReadError(f"{source.name} cannot be read as GraphML: {error}") from error
    if not graphs:
        raise ReadError(f"{source.name} holds no graph in the namespace of GraphML, {_NAMESPACE[1:-1]}.")
    stem = plain_name(source.name).stem
    if len(graphs) == 1:  # Its id in the XML tends to be "G" in every file.
        return [(stem, graphs[0])]
    names = [element.get("id") or f"{stem}:{number}" for number, element in enumerate(elements, 1)]
    return list(zip(names, graphs, strict=True))


def _graph_of(element: Element, keys: dict[str, Any], defaults: dict[str, Any]) -> nx.Graph:
    # networkx flattens the groups of yEd, and drops what any other node holds.
    if any(part.get("yfiles.foldertype") != "group" for part in element.iterfind(f".//*[{_NAMESPACE}graph]")):
        raise ValueError("it has a graph nested in a node or an edge. Flatten it.")
    # A reader that is used again carries edge ids and the graph's class over.
    graph = nx.GraphMLReader().make_graph(element, keys, {})
    del graph.graph["node_default"], graph.graph["edge_default"]
    for tag, parts in (("graph", {"": graph.graph}), ("node", graph.nodes), ("edge", graph.edges)):
        if tag != "graph" and len(parts) < len(list(element.iter(_NAMESPACE + tag))):
            raise ValueError(f"two {tag}s have the same id. Give each its own.")
        for key, value in defaults.items():
            if keys[key]["for"] in (tag, "all", None):
                for own in parts.values():
                    own.setdefault(keys[key]["name"], value)
    return graph


def read_tu(files: dict[str, Source], where: str) -> Records:
    """`files` holds the parts of one collection, by names such as "A" and "node_labels"."""
    if "A" not in files:
        raise ReadError(f"{where} has no file of edges, named like NAME_A.txt.")
    owner = _indices(files["graph_indicator"], width=1)[:, 0]
    edges = _indices(files["A"], width=2)
    targets = _graph_targets(files)
    # Without targets to count, the nodes bound it, or one stray number would make a billion empty graphs.
    n_graphs = len(targets) or min(int(owner.max()) + 1, len(owner))
    _refuse(files["graph_indicator"], (owner < 0) | (owner >= n_graphs), f"graphs run from 1 to {n_graphs}")
    _refuse(
        files["A"], ((edges < 0) | (edges >= len(owner))).any(axis=1), f"nodes run from 1 to {len(owner)}"
    )
    _refuse(files["A"], owner[edges[:, 0]] != owner[edges[:, 1]], "the edge joins two different graphs")
    node_data, edge_data = _data(files, "node", len(owner)), _data(files, "edge", len(edges))
    return Records(
        "graphs",
        objects(_assemble(n_graphs, owner, edges, node_data, edge_data)),
        np.arange(1, n_graphs + 1),
        lambda i: f"{where}, graph {i + 1}",
        lambda: targets.reindex(range(n_graphs)),
        default_target=next((name for name in ("label", "attribute") if name in targets), None),
        is_class=True,
    )


def _lines(source: Source) -> list[str]:
    try:
        return [line.rstrip(" \t\n,;") for line in source.lines()]
    except UnicodeDecodeError as error:
        raise ReadError(f"{source.name} is not UTF-8 text.") from error


def _matrix(source: Source, dtype: type) -> np.ndarray:
    """A row for each line that is not empty."""
    lines = _lines(source)
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        raise ReadError(f"{source.name} is empty.")
    rest = iter(lines)
    separator = next((mark for mark in ";,\t" if mark in first), "," if dtype is object else None)
    try:
        return np.loadtxt(rest, dtype, comments=None, delimiter=separator, ndmin=2)
    except ValueError as error:
        number = len(lines) - length_hint(rest)
        wanted = "whole numbers" if dtype is np.int64 else "values" if dtype is object else "numbers"
        raise ReadError(
            f"{source.at(number)}: {lines[number - 1][:40]!r} does not fit. The file must hold {wanted} "
            "only, as many on each line, with commas between them."
        ) from error


def _indices(source: Source, width: int) -> np.ndarray:
    """From 0. They are read as floats, since `np.savetxt` writes them so."""
    matrix = _matrix(source, float)
    if matrix.shape[1] != width:
        raise ReadError(f"{source.name} has {matrix.shape[1]} values on a line, and should have {width}.")
    is_whole = (matrix == np.rint(matrix)) & (np.abs(matrix) < 2**53)
    _refuse(source, ~is_whole.all(axis=1), "nodes and graphs go by whole numbers")
    return matrix.astype(np.int64) - 1


def _label_type(source: Source) -> type:
    """The format asks for whole numbers, but words and fractions serve as well."""
    if re.match(rb"[^\w]*[A-Za-z]", source.head):
        return object
    return float if source.present(".") else np.int64


def _refuse(source: Source, is_bad: Any, reason: str) -> None:
    if is_bad.any():
        filled = [number for number, line in enumerate(_lines(source), 1) if line]
        raise ReadError(f"{source.at(filled[is_bad.argmax()])}: {reason}.")


def _graph_targets(files: dict[str, Source]) -> pd.DataFrame:
    """Columns "label" and "attribute", or "label1", "label2" and so on where a graph has several."""
    columns: dict[str, pd.Series] = {}
    for name in ("label", "attribute"):
        if source := files.get(f"graph_{name}s"):
            matrix = _matrix(source, object)
            if any(len(column) != len(matrix) for column in columns.values()):
                raise ReadError(f"{source.name} and the graph labels differ in their number of lines.")
            for i, values in enumerate(matrix.T, 1):
                columns[name if matrix.shape[1] == 1 else f"{name}{i}"] = pd.Series(values, dtype=object)
    return pd.DataFrame(columns)


def _data(files: dict[str, Source], part: str, count: int) -> dict[str, np.ndarray]:
    """The labels and attributes of all nodes, or of all edges."""
    data = {}
    for key, name in (("label", f"{part}_labels"), ("attributes", f"{part}_attributes")):
        if source := files.get(name):
            data[key] = _matrix(source, _label_type(source) if key == "label" else float)
            if len(data[key]) != count:
                raise ReadError(f"{source.name} has {len(data[key])} lines for {count} {part}s.")
    return data


def _dicts(data: dict[str, np.ndarray], rows: np.ndarray) -> list[dict[str, Any]]:
    dicts: list[dict[str, Any]] = [{}] * len(rows)  # networkx copies them.
    if "label" in data:
        labels = data["label"][rows]
        values = labels[:, 0].tolist() if labels.shape[1] == 1 else map(tuple, labels.tolist())
        dicts = [{"label": value} for value in values]
    if "attributes" in data:
        dicts = [{**own, "attributes": row} for own, row in zip(dicts, data["attributes"][rows], strict=True)]
    return dicts


def _assemble(
    n_graphs: int,
    owner: np.ndarray,
    edges: np.ndarray,
    node_data: dict[str, np.ndarray],
    edge_data: dict[str, np.ndarray],
) -> list[nx.Graph]:
    """Nodes count from 0. The graphs are undirected if every edge is listed both ways, with one label."""
    keys, kept = np.unique(edges @ [len(owner), 1], return_index=True)
    reverse = kept[np.argsort(edges[kept] @ [1, len(owner)])]
    is_directed = not np.array_equal(keys, edges[reverse] @ [1, len(owner)]) or (
        "label" in edge_data and not np.array_equal(edge_data["label"][kept], edge_data["label"][reverse])
    )
    if not is_directed:
        kept = kept[edges[kept, 0] <= edges[kept, 1]]
    kept = kept[np.argsort(owner[edges[kept, 0]], kind="stable")]
    nodes = np.argsort(owner, kind="stable")
    node_starts = np.searchsorted(owner[nodes], np.arange(n_graphs + 1))
    edge_starts = np.searchsorted(owner[edges[kept, 0]], np.arange(n_graphs + 1))
    local = np.argsort(nodes) - node_starts[owner]
    node_dicts, edge_dicts = _dicts(node_data, nodes), _dicts(edge_data, kept)
    tails, heads = local[edges[kept]].T.tolist()
    graphs = [nx.DiGraph() if is_directed else nx.Graph() for _ in range(n_graphs)]
    for i, graph in enumerate(graphs):
        own = slice(edge_starts[i], edge_starts[i + 1])
        graph.add_nodes_from(enumerate(node_dicts[node_starts[i] : node_starts[i + 1]]))
        graph.add_edges_from(zip(tails[own], heads[own], edge_dicts[own], strict=True))
    return graphs
