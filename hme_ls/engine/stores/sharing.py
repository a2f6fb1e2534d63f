"""The setting `sharedHosts`: the hosts whose own memory the user's other agents may read."""

import tomlkit

from hme_ls.settings import parse_config
from hme_ls.storage.state import State
from hme_ls.text.document import Document

_KEY = "sharedHosts"


def set_shared(state: State, host: str, is_shared: bool) -> None:
    """Add a host to the setting in config.toml, or take it out. Refuses a file that is invalid."""

    def changed(document: Document | None) -> str | None:
        text = document.text if document else ""
        hosts = parse_config(text).shared.get(_KEY, [])
        if (host in hosts) == is_shared:
            return text if document else None
        config = tomlkit.parse(text)
        config[_KEY] = [*hosts, host] if is_shared else [name for name in hosts if name != host]
        if not config[_KEY]:
            del config[_KEY]
        return config.as_string() or None

    state.rewrite(state.path("config.toml"), changed)
