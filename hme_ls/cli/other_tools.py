"""One MCP tool in place of all but the everyday ones, for a host that hides all or none.

Tools are in the form that `harness/describe` gives.
"""

import json

from hme_ls.cli.invocation import Json

NAME = "memory_more"


def folded(tools: list[Json]) -> list[Json]:
    """The everyday tools, and `memory_more` in place of the others."""
    others = _others(tools)
    if not others:
        return tools
    more = {
        "name": NAME,
        "description": "Run another memory tool. Omit `tool` to see what each does and takes.",
        "parameters": {
            "type": "object",
            "properties": {
                "tool": {"type": "string", "enum": [tool["name"] for tool in others]},
                "arguments": {"type": "object", "additionalProperties": True},
            },
        },
        "readOnly": all(tool["readOnly"] for tool in others),
        "destructive": any(tool["destructive"] for tool in others),
        "everyday": True,
    }
    return [*(tool for tool in tools if tool["everyday"]), more]


def unfolded(arguments: Json) -> tuple[str, object]:
    """The call that `memory_more` stands for. Its arguments may also stand beside `tool`."""
    beside = {name: value for name, value in arguments.items() if name not in ("tool", "arguments")}
    return arguments["tool"], arguments.get("arguments") or beside


def catalogue(tools: list[Json]) -> str:
    return "\n".join(
        f"{tool['name']}: {tool['description']}\n  {json.dumps(tool['parameters'])}"
        for tool in _others(tools)
    )


def _others(tools: list[Json]) -> list[Json]:
    return [tool for tool in tools if not tool["everyday"]]
