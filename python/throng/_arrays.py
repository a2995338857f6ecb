"""Arrays, to and from the flat ones that travel beside a request and its reply."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from ._errors import ThrongError

Array = NDArray[Any]
# What stands for an array in JSON.
Name = Mapping[str, Any]

# For each kind of dtype: what it is sent as if it has up to four bytes, and if it has more.
_SENT_AS = {"i": ("int32", "int64"), "u": ("uint32", "int64"), "f": ("float32", "float64")}


class Outgoing:
    """The arrays of one request."""

    def __init__(self) -> None:
        self.flat: list[Array] = []

    def add(self, values: ArrayLike) -> Name:
        array = _as_array(values)
        name: dict[str, Any] = {"$array": len(self.flat), "shape": array.shape}
        kind = array.dtype.kind
        if kind in "UTO" and all(isinstance(it, str) for it in array.flat):
            labels, codes = np.unique(array, return_inverse=True)
            name["labels"], array = labels.tolist(), codes.astype(np.int32)
        elif kind == "b":
            array = array.view(np.uint8)
        elif kind not in _SENT_AS:
            raise ThrongError(f"expected numbers, booleans or strings, got {array.dtype} values")
        elif kind == "u" and array.itemsize == 8 and array.max(initial=0) >= 1 << 63:
            raise ThrongError(f"{array.max()} is too large")
        else:
            array = np.require(array, _SENT_AS[kind][array.itemsize > 4], "C")
        self.flat.append(np.require(array, requirements=["C", "A"]).reshape(-1))
        return name

    def add_ids(self, values: ArrayLike) -> Name:
        array = _as_array(values)
        if array.size and array.dtype.kind not in "iu":
            raise ThrongError(f"entity ids are integers, not {array.dtype} values")
        is_exact = array.size and array.dtype == np.uint64
        return self.add(array if is_exact else array.astype(np.int64, copy=False))


class Incoming:
    """The arrays of one reply."""

    def __init__(self, flat: list[Array]) -> None:
        self._flat = flat

    def array(self, name: Name) -> Array:
        """It is masked where an entity lacks the field."""
        array, missing = self._cells(name), self._missing(name)
        if "labels" in name:
            array = np.array(name["labels"] or [""]).take(array, mode="clip")
        if missing is None:
            return array
        mask = np.repeat(missing, array[0].size).reshape(array.shape)
        return np.ma.MaskedArray(array, mask)

    def columns(self, path: str, name: Name) -> Iterator[tuple[str, "pa.Array[Any]"]]:
        """One for each scalar, named as in a file."""
        cells, missing = self._cells(name), self._missing(name)
        for place in np.ndindex(cells.shape[1:]):
            column: pa.Array[Any] = pa.array(np.moveaxis(cells, 0, -1)[place], mask=missing)
            if "labels" in name:
                column = pa.array(name["labels"], pa.string()).take(column)
            yield ".".join([path, *map(str, place)]), column

    def _cells(self, name: Name) -> Array:
        flat: Array = self._flat[name["$array"]]
        return (flat.view(np.bool_) if flat.dtype == np.uint8 else flat).reshape(name["shape"])

    def _missing(self, name: Name) -> Array | None:
        return ~self._cells(name["present"]) if "present" in name else None


def _as_array(values: ArrayLike) -> Array:
    if np.ma.is_masked(values):
        raise ThrongError("the array has masked values; fill them, or leave their entities out")
    try:
        array = np.atleast_1d(np.asarray(values))
        # numpy would make text of a number among strings.
        is_mixed = array.dtype.kind == "U" and isinstance(values, list | tuple)
        return np.array(values, object) if is_mixed else array
    except ValueError as error:
        raise ThrongError(str(error)) from None
