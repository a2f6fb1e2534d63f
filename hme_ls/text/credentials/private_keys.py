"""Private keys in PEM form, whole or in part."""

import re

from hme_ls.text.credentials.secret import Secret

_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?=(?:[^-]|-(?!----)){0,200}?[A-Za-z0-9+/]{16})"
    r"(?:[^-]|-(?!----)){0,16000}+-----END [A-Z ]{0,40}-----"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,})+)"
)
# Where each line is an entry, the middle of a pasted key comes without its first line.
_LINE = re.compile(r"(?=[A-Za-z0-9+/]{64}(?:[A-Za-z0-9+/]{6})?\Z)(?=.*[A-Z])(?=.*[a-z]).*")


def find(text: str) -> list[Secret]:
    if _LINE.fullmatch(text):
        return [Secret("a line of a private key", 0, len(text))]
    if "PRIVATE KEY" not in text:
        return []
    return [Secret("a private key", *block.span()) for block in _BLOCK.finditer(text)]
