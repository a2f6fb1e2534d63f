"""Which files make a model, where they are kept, and whether they are as they were installed."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sentencepiece import SentencePieceProcessor

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

CONFIG = "config.json"
POOLING = "1_Pooling/config.json"
TOKENIZER = "sentencepiece.bpe.model"
WEIGHTS = "model.safetensors"
FILES = (CONFIG, POOLING, TOKENIZER, WEIGHTS)
CHECKSUM = "checksum"
"""Written by `install`: the `checksum` of the four files."""

Setting = bool | str
"""The setting `model`: on, off, another model's name on the hub, or a folder that holds one."""


class ModelError(Exception):
    """A model cannot be had or used. The message is for a person."""


def model_name(setting: Setting) -> str:
    """The name or folder that a setting stands for, or "" if it turns the model off."""
    if isinstance(setting, str):
        return "" if setting.lower() in ("off", "none", "false") else setting or DEFAULT_MODEL
    return DEFAULT_MODEL if setting else ""


def is_own_folder(name: str) -> bool:
    """Whether a name is a folder of the user's, which is read where it is."""
    return os.path.isabs(os.path.expanduser(name))


def models_folder(root: str) -> str:
    return os.path.join(root, "models")


def model_folder(root: str, name: str) -> str:
    """Where a model is or would be. `root` is our own folder, `~/.hme-ls`."""
    if is_own_folder(name):
        return os.path.expanduser(name)
    return os.path.join(models_folder(root), name.replace("/", "--").replace("\\", "--"))


def tokenizer(folder: str) -> "SentencePieceProcessor":
    """This takes longer than all the rest of loading a model, but does not hold the GIL."""
    from sentencepiece import SentencePieceProcessor

    with open(os.path.join(folder, TOKENIZER), "rb") as file:
        return SentencePieceProcessor(model_proto=file.read())


def checksum(folder: str) -> str:
    """Identifies a model by its bytes. It is quick enough to take at every load."""
    import hashlib

    import xxhash

    digest = xxhash.xxh3_64()
    for name in FILES:
        with open(os.path.join(folder, name), "rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def verified_checksum(folder: str) -> str:
    """The model's checksum. Raises ValueError if `install` recorded another."""
    actual, path = checksum(folder), os.path.join(folder, CHECKSUM)
    if os.path.exists(path):
        with open(path, encoding="ascii") as file:
            if file.read() != actual:
                raise ValueError("its files have changed since they were installed")
    return actual
