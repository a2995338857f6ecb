"""Refusals as exceptions."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self


class ThrongError(Exception):
    """A request that was refused. It has changed nothing.

    Attributes:
        code: The wire's name for the cause, such as `"invalid"` or `"not_found"`.
        index: Which request of a `batch` failed.
        diagnostics: Each error of a program that does not compile, with its place.
    """

    def __init__(
        self,
        message: str,
        code: str = "invalid",
        index: int | None = None,
        diagnostics: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        super().__init__(message)
        self.code, self.index, self.diagnostics = code, index, diagnostics

    @classmethod
    def parse(cls, line: str | bytes) -> Self:
        """Makes one from the wire's reply."""
        reply = json.loads(line)
        return cls(reply["error"], reply["code"], reply.get("index"), reply.get("diagnostics", ()))
