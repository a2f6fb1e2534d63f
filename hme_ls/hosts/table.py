"""Every host, by name."""

import importlib

from hme_ls.hosts import HOSTS
from hme_ls.hosts.host import Host

TABLE: dict[str, type[Host]] = {
    name: importlib.import_module(f"hme_ls.hosts.{name}").HOST for name in HOSTS
}
