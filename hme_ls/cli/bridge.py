"""The MCP bridge: the harness's tools and the snapshot, for any MCP host. It holds no logic."""

import uuid
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from hme_ls import __version__
from hme_ls.server.client import CallError, Session

_MARKDOWN = "text/markdown"
_SNAPSHOT = types.Resource(
    uri="memory://snapshot",
    name="snapshot",
    description="Core facts and the index of notes, as they are now.",
    mime_type=_MARKDOWN,
)
_GUIDE = types.Resource(
    uri="memory://guide",
    name="guide",
    description="How to keep memory in good order.",
    mime_type=_MARKDOWN,
)

Context = ServerRequestContext[Any]


def serve_mcp(folder: str, *, with_snapshot: bool) -> None:
    # Many hosts read the list of tools only once, so none is held back.
    with Session(folder, name="mcp", options={"progressive": False}) as session:
        anyio.run(_Bridge(session).serve, with_snapshot)


class _Bridge:
    def __init__(self, session: Session) -> None:
        self._session = session
        # MCP names no conversation. A host starts one server for each, which is the nearest thing.
        self._conversation = f"mcp-{uuid.uuid4().hex[:12]}"

    async def serve(self, with_snapshot: bool) -> None:
        instructions = [self._session.call("harness/describe")["contract"]]
        if with_snapshot:
            instructions.append(self._session.call("memory/snapshot")["text"])
        server = Server(
            "hme-ls",
            version=__version__,
            instructions="\n\n".join(filter(None, instructions)),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_read_resource=self._read_resource,
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    async def _list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        tools = [
            types.Tool(name=t["name"], description=t["description"], input_schema=t["parameters"])
            for t in (await self._call("harness/describe"))["tools"]
        ]
        return types.ListToolsResult(tools=tools)

    async def _call_tool(
        self, _: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # The id lets the server tell a repeat, after a lost connection, from a new call.
        call = {
            "tool": params.name,
            "arguments": params.arguments or {},
            "callId": uuid.uuid4().hex,
        }
        try:
            reply = await self._call("harness/call", **call)
        except MCPError as error:
            reply = {"text": error.message, "isError": True}
        return types.CallToolResult(
            content=[types.TextContent(text=reply["text"])], is_error=reply["isError"]
        )

    async def _list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        has_guide = (await self._call("harness/describe"))["skill"] is not None
        return types.ListResourcesResult(resources=[_SNAPSHOT, *[_GUIDE] * has_guide])

    async def _read_resource(
        self, _: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if params.uri == _SNAPSHOT.uri:
            text = (await self._call("memory/snapshot"))["text"]
        elif params.uri == _GUIDE.uri and (
            skill := (await self._call("harness/describe"))["skill"]
        ):
            text = skill["content"]
        else:
            raise MCPError(types.INVALID_PARAMS, f"No such resource. Read {_SNAPSHOT.uri}.")
        contents = types.TextResourceContents(uri=params.uri, mime_type=_MARKDOWN, text=text)
        return types.ReadResourceResult(contents=[contents])

    async def _call(self, method: str, **params: object) -> Any:
        params["session"] = self._conversation
        try:
            return await anyio.to_thread.run_sync(self._session.call, method, params)
        except CallError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
