"""Declaring a method once, for dispatch, for validation and for protocol.md."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import msgspec

from hme_ls.errors import InvalidParams

Handler = TypeVar("Handler", bound=Callable[[Any, Any], object])


class Method(NamedTuple):
    name: str
    params: type[msgspec.Struct]
    result: type[msgspec.Struct]
    handler: Callable[[Any, Any], object]
    example: Mapping[str, object]

    def decode(self, params: bytes | msgspec.Raw) -> msgspec.Struct:
        try:
            return msgspec.json.decode(params, type=self.params)
        except msgspec.DecodeError as error:
            raise InvalidParams(f"Invalid parameters for {self.name}: {error}.") from None


METHODS: dict[str, Method] = {}


def method(name: str, /, **example: object) -> Callable[[Handler], Handler]:
    """Register `handler(client, params) -> result`. Its docstring and example go in protocol.md."""

    def register(handler: Handler) -> Handler:
        _, params, result = inspect.get_annotations(handler).values()
        METHODS[name] = Method(name, params, result, handler, example)
        return handler

    return register
