"""Turns our values into JSON and back, guided by their type hints, so that a new field needs no code here.

A NamedTuple is an array, bytes are hex, and a name that is not UTF-8 keeps its surrogate escapes. Decoding works on
whole columns, which keeps the loops over a manifest's rows in C.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache, partial
from itertools import chain, islice, repeat
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from recall_tui.errors import Notice, RecallError

Decoder = Callable[[Sequence[Any]], Sequence[Any]]  # It decodes many values of one type.


def encode(value: object) -> bytes:
    return json.dumps(value, default=_plain, separators=(",", ":"), check_circular=False).encode()


def decode(hint: Any, value: Any) -> Any:
    """`value` is parsed JSON. One of another shape raises `ValueError`, `TypeError` or `LookupError`."""
    return decoder(hint)([value])[0]


@cache
def decoder(hint: Any) -> Decoder:
    """Raises `TypeError` for a type that JSON could not tell from another, such as a union of two NamedTuples."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal or hint in (str, int, float, bool, NoneType, None):
        return _unchanged
    if origin in (Union, UnionType):
        decoders = {decoder(arm) for arm in arguments if arm is not NoneType}
        if len(decoders) == 1:
            return _unchanged if _unchanged in decoders else partial(_optional, decoders.pop())
    elif origin is tuple and arguments[-1] is not ...:
        return partial(_records, tuple, list(map(decoder, arguments)))
    elif origin in (dict, Mapping) and arguments[0] is str:
        return partial(_mappings, decoder(arguments[1]))
    elif origin is not None:
        kind = origin if origin in (list, set, frozenset) else tuple
        return partial(_collections, kind, decoder(arguments[0]))
    elif hint is bytes:
        return partial(_each, bytes.fromhex)
    elif hint in (object, Any) or issubclass(hint, RecallError):
        return partial(_each, _untyped)
    elif issubclass(hint, Enum):
        return partial(_each, {member.value: member for member in hint}.__getitem__)
    elif hasattr(hint, "_fields"):
        # The fields are looked up only once there is a value, so that a record can hold its own type.
        return lambda rows: _records(hint, _field_decoders(hint), rows) if rows else rows
    raise TypeError(f"{hint} cannot cross the socket")


@cache
def _field_decoders(record: type) -> list[Decoder]:
    return list(map(decoder, get_type_hints(record).values()))


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, RecallError):
        codes = [kind.code for kind in type(value).__mro__ if issubclass(kind, RecallError)]
        return {"codes": codes, "attributes": vars(value)}
    return list(value) if isinstance(value, set | frozenset) else str(value)


def _unchanged(values: Sequence[Any]) -> Sequence[Any]:
    return values


def _each(convert: Callable[[Any], Any], values: Sequence[Any]) -> Sequence[Any]:
    return list(map(convert, values))


def _optional(inner: Decoder, values: Sequence[Any]) -> Sequence[Any]:
    decoded = iter(inner([value for value in values if value is not None]))
    return [None if value is None else next(decoded) for value in values]


def _records(kind: type, fields: list[Decoder], rows: Sequence[Any]) -> Sequence[Any]:
    if not rows:
        return rows
    columns = [field(column) for field, column in zip(fields, zip(*rows, strict=True), strict=True)]
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))


def _collections(kind: type, inner: Decoder, values: Sequence[Any]) -> Sequence[Any]:
    items = iter(inner(list(chain.from_iterable(values))))
    return [kind(islice(items, len(value))) for value in values]


def _mappings(inner: Decoder, values: Sequence[Any]) -> Sequence[Any]:
    return [dict(zip(value, inner(list(dict(value).values())), strict=True)) for value in values]


def _untyped(value: Any) -> Any:
    """A sentence's values have no hints. They can be errors and notices themselves, which must stay translatable."""
    match value:
        case {"codes": codes, "attributes": attributes}:
            known = _error_types(RecallError)
            error = Exception.__new__(next(known[code] for code in codes if code in known))
            vars(error).update(_untyped(attributes))
            return error
        case [str(template), dict(values)]:
            return Notice(template, _untyped(values))
        case list():
            return tuple(map(_untyped, value))
        case dict():
            return {name: _untyped(item) for name, item in value.items()}
    return value


def _error_types(kind: type[RecallError]) -> dict[str, type[RecallError]]:
    """A class that this process has not imported is missing. Nothing here can catch it, so its base stands in."""
    return {code: found for sub in kind.__subclasses__() for code, found in _error_types(sub).items()} | {
        kind.code: kind
    }
