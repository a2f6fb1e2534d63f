"""Finding credentials in text, and masking them.

A name alone proves nothing (`tokenizer: Qwen2TokenizerFast`), and neither does a random value (a
commit hash). So `tokens` starts from random values and asks what they are called, `passwords`
starts from the places where a password goes and asks whether one is there, and both leave the
judgement of a value to `values`.
"""

from hme_ls.text.credentials import passwords, private_keys, tokens
from hme_ls.text.credentials.secret import Secret
from hme_ls.text.lines import shorten

__all__ = ["MASK", "Secret", "find", "mask", "preview"]

MASK = "[redacted]"
_LONGEST_SECRET = 20_000


def find(text: str, *, eager: bool = False) -> list[Secret]:
    """The credentials in `text`, in order and without overlaps.

    With `eager`, any value in a password's place counts, even a plain word. That is too strict
    for a person's sentences, but right for a command's output, which nobody has read.
    """
    found = [*private_keys.find(text), *tokens.find(text), *passwords.find(text, eager=eager)]
    if len(found) < 2:
        return found
    secrets: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if secrets and secret.start < secrets[-1].end:
            secrets[-1] = secrets[-1]._replace(end=max(secret.end, secrets[-1].end))
        else:
            secrets.append(secret)
    return secrets


def mask(text: str, *, eager: bool = False) -> str:
    """`text` with `MASK` in place of each credential."""
    parts: list[str] = []
    done = 0
    for secret in find(text, eager=eager):
        parts += text[done : secret.start], MASK
        done = secret.end
    return "".join(parts) + text[done:]


def preview(text: str, size: int) -> str:
    """The start of `text` on one line of at most `size` characters, without its credentials.

    It masks before it cuts, because half a credential has no shape left to find it by.
    """
    return shorten(mask(text[: size + _LONGEST_SECRET]), size)
