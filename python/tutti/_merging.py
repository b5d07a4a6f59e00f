"""How operators apply to Python's values."""
from __future__ import annotations

import functools
import numbers
import operator
import zlib
from typing import Any, Callable, Iterable, Mapping, Union

from .errors import InputError

#: A name, or an associative function, which is applied in rank order.
Operator = Union[str, Callable[[Any, Any], Any]]

_NAMED: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add, "product": operator.mul, "min": min, "max": max,
    "bit_and": operator.and_, "bit_or": operator.or_, "bit_xor": operator.xor,
    "logical_and": lambda left, right: bool(left and right),
    "logical_or": lambda left, right: bool(left or right),
    "logical_xor": lambda left, right: bool(left) != bool(right),
}


def function_of(op: Operator) -> Callable[[Any, Any], Any]:
    if callable(op):
        return op
    try:
        return _NAMED[op.lower().replace("-", "_")]
    except KeyError:
        known = ", ".join(_NAMED)
        raise InputError(f"unknown operator '{op}' for objects (known: {known})") from None


def combine(values: Iterable[Any], function: Callable[[Any, Any], Any]) -> Any:
    """Dicts are merged by key, at any depth."""
    def merge(left: Any, right: Any) -> Any:
        if not (isinstance(left, dict) and isinstance(right, dict)):
            return function(left, right)
        for key, value in right.items():
            left[key] = merge(left[key], value) if key in left else value
        return left

    return functools.reduce(merge, values)


def partitions_of(mapping: Mapping[Any, Any], count: int) -> list[dict[Any, Any]]:
    partitions: list[dict[Any, Any]] = [{} for _ in range(count)]
    for key, value in mapping.items():
        partitions[_stable_hash(key) % count][key] = value
    return partitions


def _stable_hash(key: Any) -> int:
    """Equal for equal keys in every process, which hash() is not for text."""
    if isinstance(key, str):
        key = key.encode(errors="surrogatepass")
    if isinstance(key, bytes):
        return zlib.crc32(key)
    if isinstance(key, tuple):
        return hash(tuple(map(_stable_hash, key)))
    return hash((key,)) if isinstance(key, numbers.Number) else 0
