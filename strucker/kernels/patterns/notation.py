"""Parts of graphs as text: branches in brackets as in SMILES, and the atoms of molecules as in SMARTS."""

import re

from strucker.data.graphs import Graphs

_ATOM = re.compile(r"\('([A-Z][a-z]?)', \d+, (\d+), (-?\d+), ([01]), ([01])\)")
_BONDS = {"'SINGLE'": "", "'AROMATIC'": "", "'DOUBLE'": "=", "'TRIPLE'": "#"}


class Notation:
    def __init__(self, X: Graphs) -> None:
        spellings = X.vocabulary.as_dict()
        nodes = {code: _node_text(text) for code, text in spellings.items()}
        edges = {code: _BONDS.get(text, f"{_unquoted(text)}:") for code, text in spellings.items()}
        self._nodes = [nodes.get(code, "*") for code in X.node_labels.tolist()]
        self._edges = [edges.get(code, "") for code in X.edge_labels.tolist()]
        self._offsets, self._targets = X.neighbor_offsets.tolist(), X.targets().tolist()

    def node(self, node: int) -> str:
        return self._nodes[node]

    def neighborhood(self, root: int, radius: int) -> str:
        """The root, and then each node within `radius` once, on a shortest path from it."""
        branches: dict[int, list[int]] = {root: []}  # in order of distance; the edges to each one's children
        level = [root]
        for _ in range(radius):
            parents, level = level, []
            for parent in parents:
                for edge in range(self._offsets[parent], self._offsets[parent + 1]):
                    if (child := self._targets[edge]) not in branches:
                        branches[child] = []
                        branches[parent].append(edge)
                        level.append(child)
        texts: dict[int, str] = {}
        for node, edges in reversed(branches.items()):
            children = sorted(self._edges[edge] + texts.pop(self._targets[edge]) for edge in edges)
            texts[node] = self._nodes[node] + "".join(f"({child})" for child in children)
        return texts[root]


def _node_text(spelling: str) -> str:
    if not (atom := _ATOM.fullmatch(spelling)):
        return _unquoted(spelling)
    element, (hydrogens, charge, in_ring, aromatic) = atom[1], map(int, atom.groups()[1:])
    details = (
        {0: "", 1: "H"}.get(hydrogens, f"H{hydrogens}")
        + {0: "", 1: "+", -1: "-"}.get(charge, f"{charge:+}")
        + ";R" * (in_ring and not aromatic)
    )
    return f"[{element.lower() if aromatic else element}{details}]"


def _unquoted(spelling: str) -> str:
    """Words lose their quotes. The text "1" keeps them, to differ from the number."""
    return spelling[1:-1] if spelling[0] == "'" and spelling[1:-1].isidentifier() else spelling
