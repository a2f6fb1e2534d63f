import pytest

from tests.support.memory import DIALECTS, Memory, options


@pytest.fixture
def start(connect, home, workspace):
    """`await start(dialect, **settings)` gives a Memory on a new server process."""

    async def start(dialect="hme", *, root=workspace, environment=None, daemon=False, **settings):
        client = await connect(
            root, options=options(dialect, **settings), environment=environment, daemon=daemon
        )
        return Memory(client, dialect, home, root)

    return start


@pytest.fixture(params=DIALECTS)
async def memory(request, start):
    return await start(request.param)


@pytest.fixture(params=DIALECTS[1:])
async def notes(request, start):
    return await start(request.param)
