from numpy import ndarray

def count_by_length(
    node_offsets: ndarray,
    neighbor_offsets: ndarray,
    neighbors: ndarray,
    weights: ndarray,
    starts: ndarray,
    stops: ndarray,
    shifts: ndarray,
    series: dict,
    graph: int,
    scratch: ndarray,
    offsets: ndarray,
    values: ndarray,
    exponents: ndarray,
) -> int: ...
def edge_keys(source_labels: ndarray, edge_labels: ndarray, target_labels: ndarray, out: ndarray) -> None: ...
def extend(
    targets: ndarray,
    prefixes: ndarray,
    weights: ndarray,
    offsets: ndarray,
    keys: ndarray,
    values: ndarray,
    out_keys: ndarray,
    out_values: ndarray,
) -> None: ...
