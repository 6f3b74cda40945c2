"""The two lists of items that make a matrix."""

from typing import Any

from strucker.data.batch import Batch, Encoder, ItemError


class Sides:
    """Their sizes are known before they are encoded, so that an impossible matrix is refused at once."""

    def __init__(self, encoder: Encoder, X: Any, Y: Any = None) -> None:
        self._encoder = encoder
        self._rows = self._listed(X)
        self._columns = self._rows if Y is None or Y is X else self._listed(Y)
        self.shape = len(self._rows), len(self._columns)

    def encoded(self) -> tuple[Any, Any]:
        """Both batches, which are one object if the matrix is symmetric."""
        if self._rows is self._columns:
            batch = self._encoder(self._rows)
            return batch, batch
        return self._encode(self._rows, "X", self._columns), self._encode(self._columns, "Y", self._rows)

    def _listed(self, items: Any) -> Any:
        return items if isinstance(items, Batch) else self._encoder.as_items(items)

    def _encode(self, items: Any, name: str, other: Any) -> Batch:
        try:
            return self._encoder(items)
        except ItemError as error:
            if isinstance(other, Batch):  # it has been validated, so only one list can be meant
                raise
            raise ItemError(error.index, error.problem, name) from None
