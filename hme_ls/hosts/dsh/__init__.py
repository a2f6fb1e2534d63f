"""DeepSeek Harness: installing the plugin, and reading the events that it sends.

The installer is loaded only when it is needed, since it brings YAML and TOML libraries with it.
"""

from hme_ls.engine.stores.sources.dsh import dsh_home
from hme_ls.hosts.dsh import events  # noqa: F401 (adds its methods to the table)
from hme_ls.hosts.host import Host


class Dsh(Host):
    name = "dsh"
    title = "DeepSeek Harness"

    @property
    def folder(self) -> str:
        return dsh_home(self.home, self.environment)

    def install(self) -> list[str]:
        from hme_ls.hosts.dsh import installer

        return installer.install(self.folder)

    def uninstall(self) -> list[str]:
        from hme_ls.hosts.dsh import installer

        return installer.uninstall(self.folder)

    def inspect(self) -> tuple[bool, list[str]]:
        from hme_ls.hosts.dsh import installer

        return installer.inspect(self.folder)

    def version_problems(self) -> list[str]:
        from hme_ls.hosts.dsh import installer

        program = self.program()
        return installer.version_problems(program) if program else []


HOST = Dsh
