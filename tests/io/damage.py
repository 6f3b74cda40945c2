"""Seeded ways to damage a file, for the fuzz tests."""

import copy
import math

import numpy as np

NUMBERS = [-1, 0, 1, 2, 65, 2**16, 2**31, 2**63, -(2**63), 10**30, 0.5, 1e-320, 1e308]
VALUES = [
    *NUMBERS,
    *(None, True, False, "", "x", "dna", "protein", "text", [], [[]], [0], {"tuple": []}, {"dict": []}),
    *({"float": text} for text in ("nan", "inf", "-inf")),
    {"array": 0},
    {"array": -1},
    {"set": {"range": [0, 10**15, 1]}},
    {"scalar": ["V1", 10**12]},
]
DTYPES = ["f4", "f8", ">f8", "i1", "i4", "i8", "u1", "u8", "?", "U3"]
SNIPPETS = [
    *(
        b"",
        b"\n",
        b"\r",
        b"\r\n",
        b"\n\n",
        b",",
        b";",
        b"\t",
        b" ",
        b"|",
        b'"',
        b'""',
        b"#",
        b">",
        b"\0",
        b"\xff",
    ),
    *(
        b"0",
        b"1",
        b"-1",
        b"1.5",
        b"1,5",
        b"1e400",
        b"nan",
        b"NA",
        b"x",
        b"True",
        b"9" * 9,
        b"9" * 19,
        b"9" * 30,
    ),
    *(b"id", b"y", b"sequence", b"smiles", b"ACGT", b"CCO"),
    *(text.encode() for text in "\ufeff\u2212\u00a0\u2028\u0663\u00b2\x0c\x1c"),
]


def damaged_bytes(data, rng):
    """With a few cuts, insertions, and lines dropped, repeated or swapped."""
    for _ in range(rng.randint(1, 3)):
        lines = data.splitlines(keepends=True) or [b""]
        i, j, at = rng.randrange(len(lines)), rng.randrange(len(lines)), rng.randint(0, len(data))
        match rng.randrange(8):
            case 0:
                lines = [data[:at]]
            case 1:
                lines[i] *= rng.choice([0, 2, 70])
            case 2:
                lines[i], lines[j] = lines[j], lines[i]
            case 3:
                lines = [data.replace(rng.choice(SNIPPETS[1:]), rng.choice(SNIPPETS))]
            case _:
                lines = [data[:at], rng.choice(SNIPPETS), data[at + rng.choice([0, 0, 1, 4]) :]]
        data = b"".join(lines)
    return data


def damaged_model(content, arrays, rng):
    """A copy with one JSON value or one array changed, and what was done."""
    content, arrays = copy.deepcopy(content), list(arrays)
    if arrays and rng.random() < 0.5:
        number = rng.randrange(len(arrays))
        arrays[number] = _damaged_array(arrays[number], rng)
        return content, arrays, f"array {number} is {arrays[number]!r}"
    slots = list(_slots(content["model"]))
    holder, key = rng.choice(slots)
    if rng.random() < 0.15:
        del holder[key]
        return content, arrays, f"{key!r} is deleted"
    other, its_key = rng.choice(slots)
    is_number = isinstance(holder[key], int | float) and rng.random() < 0.7
    choices = NUMBERS if is_number else rng.choice([VALUES, [other[its_key]]])
    holder[key] = copy.deepcopy(rng.choice(choices))
    return content, arrays, f"{key!r} is {holder[key]!r}"


def _slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _slots(node[key])


def _damaged_array(array, rng):
    array = np.atleast_1d(array).copy()
    axis = rng.randrange(array.ndim)
    match rng.randrange(8):
        case 0:
            return array.take(range(array.shape[axis] // rng.choice([2, 1000])), axis)
        case 1:
            return array.take(range(array.shape[axis] - 1), axis)
        case 2:
            return array.repeat(rng.choice([2, 50]), axis)
        case 3:
            return rng.choice([array.T, np.flip(array), array.ravel(), array[None], np.asfortranarray(array)])
        case 4 if array.dtype.kind != "U":
            with np.errstate(all="ignore"):
                return array.astype(rng.choice(DTYPES))
    if array.size and array.dtype.kind in "iuf":
        ends = [np.iinfo(array.dtype).min, np.iinfo(array.dtype).max] if array.dtype.kind != "f" else []
        place = rng.choice([rng.randrange(array.size), slice(None)])
        value = rng.choice([-1, 0, 1, 7, 100, 10**6, *(ends or [math.nan, math.inf, 1e308, 1e-320])])
        array.flat[place] = np.array(value).astype(array.dtype)
    return array
