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
    repeatable: bool | Callable[[Any], bool]

    def may_repeat(self, params: bytes | msgspec.Raw) -> bool:
        """Whether carrying this request out a second time does no harm."""
        if callable(self.repeatable):
            return self.repeatable(self.decode(params))
        return self.repeatable

    def decode(self, params: bytes | msgspec.Raw) -> msgspec.Struct:
        try:
            return msgspec.json.decode(params, type=self.params)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InvalidParams(f"Invalid parameters for {self.name}: {error}.") from None


METHODS: dict[str, Method] = {}


def method(
    name: str, /, *, repeatable: bool | Callable[[Any], bool] = False, **example: object
) -> Callable[[Handler], Handler]:
    """Register `handler(client, params) -> result`. Its docstring and example go in protocol.md.

    When a daemon dies during a request, the next daemon carries it out only if it is `repeatable`:
    either always, or for the parameters that a function accepts.
    """

    def register(handler: Handler) -> Handler:
        _, params, result = inspect.get_annotations(handler).values()
        METHODS[name] = Method(name, params, result, handler, example, repeatable)
        return handler

    return register
