"""Python's values as the wire's."""

import json
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import ThrongError


def dumps(value: object) -> str:
    try:
        return json.dumps(value, default=_plain, allow_nan=False)
    except ValueError as error:
        raise ThrongError(str(error)) from None


def params(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """`with_` and `from_` stand for the names that Python keeps for itself."""
    return {name.removesuffix("_"): value for name, value in keywords.items()}


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range) or hasattr(value, "__array__"):
        return np.asanyarray(value).tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")
