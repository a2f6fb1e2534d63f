"""Text as search sees it in any script: folded, and split into words."""

import re
import unicodedata

from hme_ls.search.cutting import pieces

HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA_HANGUL = "\u3041-\u309a\u30a1-\u30fa\u30fc\uac00-\ud7a3"
THAI_LIKE = "\u0e01-\u0eff\u1000-\u1049\u1780-\u17d3"  # Also Lao, Myanmar and Khmer.
_UNSPACED = HAN + _KANA_HANGUL + THAI_LIKE
# `\w` leaves out combining marks, which are the vowels of the Indic scripts.
_MARKS = "".join(c for c in map(chr, range(0x300, 0xE00)) if unicodedata.category(c)[0] == "M")

# Matches (a run of a script that has no spaces, "") or ("", a word).
RUN_OR_WORD = re.compile(f"([{_UNSPACED}]+)|((?:[^\\W{_UNSPACED}]+|[{_MARKS}]+)+)")

# Marks that writers often leave out: Latin, Greek and Cyrillic accents, Hebrew and Arabic vowels.
_ACCENTS = re.compile("[\u0300-\u036f\u05b0-\u05bd\u0640\u064b-\u065f]")


def fold(text: str) -> str:
    """Drop what a reader would not search by: case, width and accents."""
    if text.isascii():
        return text.lower()
    return "".join(
        unicodedata.normalize(
            "NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", piece).casefold())
        )
        for piece in pieces(text)
    )


def squeeze(text: str) -> str:
    """Make each run of white space one space, and drop it at both ends."""
    return " ".join(text.split())


def grams(run: str, size: int) -> list[str]:
    """Every `size` neighbouring characters of `run`, or the run itself if it is shorter."""
    return [run[i : i + size] for i in range(max(1, len(run) - size + 1))]
