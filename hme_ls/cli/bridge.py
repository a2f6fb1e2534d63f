"""The MCP bridge: the harness's tools and the snapshot, for any MCP host. It holds no logic."""

import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from hme_ls import __version__, hosts, private_folder
from hme_ls.cli import other_tools
from hme_ls.real_paths import real_path
from hme_ls.server.client import CallError, Session
from hme_ls.uris import path_of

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

_HOW_TO_GET_THE_REST = (
    f"If you have no snapshot of memory, or it is cut short, read the resource {_SNAPSHOT.uri}."
)
_NO_PROJECT = (
    "No project folder is known, so only scope `global` can be used. "
    "The user can start this server as `hme-ls mcp -C FOLDER`."
)
_KEEP_IN_VIEW = {"anthropic/alwaysLoad": True}
_ROOTS_SECONDS = 3.0

Context = ServerRequestContext[Any]


class Bridge:
    def __init__(
        self, session: Session, project: str | None, *, follows_roots: bool, folds_tools: bool
    ) -> None:
        self._session = session
        self._project = project
        self._follows_roots = follows_roots
        self._folds_tools = folds_tools
        self._knows_roots = False
        self._asking_for_roots = anyio.Lock()
        # Until a hook names the conversation: a host starts one server for each.
        self._conversation = f"mcp-{uuid.uuid4().hex[:12]}"

    def run(self, *, with_snapshot: bool) -> None:
        server = Server(
            "hme-ls",
            version=__version__,
            instructions=self._instructions(with_snapshot),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_resource_templates,
            on_read_resource=self._read_resource,
        )
        server.add_notification_handler(
            "notifications/roots/list_changed", types.NotificationParams, self._roots_changed
        )

        async def serve() -> None:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())

        anyio.run(serve)

    def _instructions(self, with_snapshot: bool) -> str:
        """Some hosts keep only 2,048 characters, so the snapshot, which may be long, comes last."""
        contract: str = self._session.call("harness/describe")["contract"]
        if not contract:
            return ""
        snapshot = self._session.call("memory/snapshot")["text"] if with_snapshot else ""
        return "\n\n".join(filter(None, (contract, _HOW_TO_GET_THE_REST, snapshot)))

    async def _list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        tools = (await self._call("harness/describe"))["tools"]
        listed = other_tools.folded(tools) if self._folds_tools else tools
        return types.ListToolsResult(tools=list(map(_tool, listed)))

    async def _call_tool(
        self, context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        await self._find_project(context)
        call = {"tool": params.name, "arguments": params.arguments or {}}
        try:
            caller = await self._call("host/caller", **call)
            self._conversation = caller["session"] or self._conversation
            reply = await self._reply(params.name, params.arguments or {})
        except MCPError as error:
            reply = {"text": error.message, "isError": True}
        text = reply["text"]
        if reply["isError"] and self._project is None:
            text = f"{text}\n{_NO_PROJECT}"
        return types.CallToolResult(
            content=[types.TextContent(text=text)], is_error=reply["isError"]
        )

    async def _reply(self, tool: str, arguments: Any) -> Any:
        if tool == other_tools.NAME:
            if not arguments.get("tool"):
                tools = (await self._call("harness/describe"))["tools"]
                return {"text": other_tools.catalogue(tools), "isError": False}
            tool, arguments = other_tools.unfolded(arguments)
        # The id lets the server tell a repeat, after a lost connection, from a new call.
        call_id = uuid.uuid4().hex
        return await self._call("harness/call", tool=tool, arguments=arguments, callId=call_id)

    async def _list_resource_templates(
        self, _: Context, __: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def _list_resources(self, _: Context, __: object) -> types.ListResourcesResult:
        has_guide = (await self._call("harness/describe"))["skill"] is not None
        return types.ListResourcesResult(
            resources=[_SNAPSHOT, _GUIDE] if has_guide else [_SNAPSHOT]
        )

    async def _read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        await self._find_project(context)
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

    async def _roots_changed(self, _: Context, __: object) -> None:
        self._knows_roots = False

    async def _find_project(self, context: Context) -> None:
        """Take the host's first root, unless the folder that we have lies in one of its roots."""
        async with self._asking_for_roots:
            if self._knows_roots or not self._follows_roots:
                return
            self._knows_roots = True
            roots, project = await _roots(context), self._project
            if roots and not (project and any(_is_in(project, root) for root in roots)):
                self._project = roots[0]

    async def _call(self, method: str, **params: object) -> Any:
        params |= {"session": self._conversation, "workspace": self._project}
        try:
            return await anyio.to_thread.run_sync(self._session.call, method, params)
        except CallError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None


def _tool(described: dict[str, Any]) -> types.Tool:
    return types.Tool(
        name=described["name"],
        description=described["description"],
        input_schema=described["parameters"],
        annotations=types.ToolAnnotations(
            read_only_hint=described["readOnly"],
            destructive_hint=described["destructive"],
            open_world_hint=False,
        ),
        _meta=_KEEP_IN_VIEW if described["everyday"] else None,
    )


async def _roots(context: Context) -> list[str]:
    """The host's folders that can be projects. Newer versions of MCP have no way to ask."""
    session = context.session
    declared = session.client_capabilities
    if declared is None or declared.roots is None or not session.can_send_request:
        return []
    with suppress(MCPError, ValueError), anyio.move_on_after(_ROOTS_SECONDS):
        listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        folders = (path_of(str(root.uri)) for root in listed.roots)
        return [f for f in folders if f and hosts.may_be_project(f, private_folder.home())]
    return []


def _is_in(folder: str, root: str) -> bool:
    return Path(real_path(folder)).is_relative_to(real_path(root))
