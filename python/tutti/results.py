from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas

    from ._studies import Reply


class Results:
    """What a study found. It prints as the command's tables, and a notebook shows its charts."""

    def __init__(self, reply: Reply) -> None:
        document = json.loads(reply.json)
        #: Dicts with the fields of the command's JSON. Numbers are in bytes and seconds.
        self.rows: list[dict[str, Any]] = document["rows"]
        #: The cluster's counts and what was assumed of it; empty for `verify`.
        self.cluster: dict[str, Any] = document.get("cluster", {})
        #: False if `verify` found an algorithm wrong, or could not test it.
        self.passed: bool = reply.passed
        self._text = reply.text
        self._html = reply.html

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(self.rows)

    def __repr__(self) -> str:
        return self._text.rstrip("\n")

    def _repr_html_(self) -> str | None:
        return self._html or None
