"""An installation of hme-ls apart from the checkout, which borrows this one's libraries."""

import os
import shutil
import sysconfig
import venv
from pathlib import Path

import hme_ls

_THIS_VERSION = Path(hme_ls.__file__).parent


def install(folder, package=_THIS_VERSION):
    """Install a copy of `package`, over any earlier one. Returns the command, and the copy."""
    venv.create(folder, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
    site = Path(paths["purelib"])
    shutil.rmtree(site / "hme_ls", ignore_errors=True)
    shutil.copytree(package, site / "hme_ls")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return [Path(paths["scripts"], "python"), "-P", "-m", "hme_ls"], site / "hme_ls"
