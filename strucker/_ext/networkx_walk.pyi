from collections.abc import Hashable, Mapping
from typing import Any

def flatten(
    nodes: Mapping[Any, Any], adjacency: Mapping[Any, Any], multigraph: bool
) -> tuple[list[Any], bytearray, bytearray, list[Any]]: ...
def append_codes(
    records: list[Any],
    name: Hashable,
    ignored: frozenset[Hashable],
    codes: Mapping[Hashable, int],
    out: bytearray,
) -> bool: ...
