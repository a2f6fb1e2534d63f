"""Getting and removing the model. This is the only code that calls the network."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from hme_ls import private_folder
from hme_ls.embedding import model_files
from hme_ls.embedding.model_files import DEFAULT_MODEL, ModelError, Setting
from hme_ls.storage import derived

__all__ = ["ModelError", "describe", "install", "is_installed", "uninstall"]

_DEFAULT_MEGABYTES = 219
_DEFAULT_REVISION = "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"
_DEFAULT_SHA256 = {
    model_files.CONFIG: "aa3b6a5d1d6efeacdb844fb8ba773556463af2195003ad5e70a6f014d11be9cf",
    model_files.POOLING: "7fae3727656cff4a760964a58f1e4b31695c97c75d2e26346df32a87d494bbca",
    model_files.TOKENIZER: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
    model_files.WEIGHTS: "ae6f20cc5dc433041118c900b652d87532e1335dade78c37765f0b94d1161283",
}


def describe(setting: Setting) -> str:
    """The model's name, with the size of its download if we know that."""
    name = model_files.model_name(setting)
    return f"{name} ({_DEFAULT_MEGABYTES} MB)" if name == DEFAULT_MODEL else name


def is_installed(root: str, setting: Setting) -> bool:
    """Whether the model is there and undamaged. `root` is our own folder, `~/.hme-ls`."""
    name = model_files.model_name(setting)
    try:
        return bool(name and model_files.verified_checksum(model_files.model_folder(root, name)))
    except (OSError, ValueError):
        return False


def install(root: str, setting: Setting, source: str | None = None) -> str:
    """Download the model, or copy it from the folder `source`. Returns where it now is.

    A model that is there already stays until the new one has passed its checks.
    """
    name = model_files.model_name(setting)
    if not name:
        raise ModelError("The setting `model` turns the model off. Remove it first.")
    folder = model_files.model_folder(root, name)
    if model_files.is_own_folder(name):
        if source:
            raise ModelError(f"The setting `model` names the folder {name}. Remove it first.")
        _try_out(folder)
    elif source or not is_installed(root, setting):
        try:
            private_folder.create(root)
            os.makedirs(model_files.models_folder(root), exist_ok=True)
            with tempfile.TemporaryDirectory(dir=model_files.models_folder(root)) as scratch:
                _fetch(name, source, os.path.join(scratch, "model"))
                shutil.rmtree(folder, ignore_errors=True)
                os.rename(os.path.join(scratch, "model"), folder)
        except OSError as error:
            raise ModelError(f"The model could not be installed: {error}.") from None
    return folder


def uninstall(root: str) -> int:
    """Delete every installed model and all vectors. Returns the bytes freed."""
    freed, vectors = 0, Path(root).glob(f"stores/*/*/{derived.VECTORS.folder_name}")
    for folder in (Path(model_files.models_folder(root)), *vectors):
        if folder.exists():
            freed += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            shutil.rmtree(folder)
    return freed


def _fetch(name: str, source: str | None, folder: str) -> None:
    if source:
        _copy(source, folder)
    else:
        _download(name, folder)
    # A folder of the user's may hold another model. Its configuration tells.
    claims_default = _is_as_published(folder, model_files.CONFIG)
    if claims_default or (name == DEFAULT_MODEL and not source):
        for file in model_files.FILES:
            if not _is_as_published(folder, file):
                raise ModelError(f"{file} is damaged: its SHA-256 is not the published one.")
    Path(folder, model_files.CHECKSUM).write_text(_try_out(folder), encoding="ascii")


def _copy(source: str, folder: str) -> None:
    if missing := [name for name in model_files.FILES if not Path(source, name).is_file()]:
        raise ModelError(f"{source} holds no model: it lacks {', '.join(missing)}.")
    for name in model_files.FILES:
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path(source, name), Path(folder, name))


def _download(name: str, folder: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # The client reads it on import.
    from huggingface_hub import hf_hub_download

    revision = _DEFAULT_REVISION if name == DEFAULT_MODEL else None
    for file in model_files.FILES:
        try:
            hf_hub_download(name, file, revision=revision, local_dir=folder)
        except Exception as error:  # The client lets its HTTP library's own errors through.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise ModelError(
                f"{file} of {name} could not be downloaded: {cause}. Set HF_ENDPOINT to use a"
                " mirror, or run `hme-ls install model --from FOLDER`."
            ) from None


def _is_as_published(folder: str, name: str) -> bool:
    with open(os.path.join(folder, name), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == _DEFAULT_SHA256[name]


def _try_out(folder: str) -> str:
    """Load the model as the daemon will, and return its checksum."""
    from hme_ls.embedding.encoder import Encoder

    return Encoder(folder).checksum
