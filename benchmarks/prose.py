"""Seeded text whose words follow Zipf's law, in English and Chinese, and queries about it."""

import functools
import random
import re
from itertools import accumulate

_ENGLISH_HEAD = """
    the to a in is and of for with on not when it use run test file build from before after be
    error that by are config must server user only set change as fails data cache release branch
    version check request default path log database deploy module script token timeout migration
    client package port queue retry schema index worker commit review staging container lock
"""
_CHINESE_HEAD = (
    "的 在 是 和 要 了 不 用 测试 文件 配置 构建 服务 数据 用户 错误 版本 部署 缓存 请求 日志"
)
_ONSETS = "b c d f g h j k l m n p r s t v w br ch cl cr dr fl gr pl pr sh sp st th tr"
_RHYMES = "a e i o u ar er or an en in on al el ol ac ic ad id am em ap ip as es at et it ut"
_ENDINGS = ["", "", "", "", "s", "ed", "ing", "er", "ion"]
_VOCABULARY = 50_000
_CHINESE_SHARE = 0.2
_IDENTIFIER_SHARE = 0.04


def _zipf(size: int) -> list[float]:
    return list(accumulate(1 / (rank + 2.7) for rank in range(size)))


_WEIGHTS = _zipf(_VOCABULARY)


@functools.cache
def _vocabulary(is_chinese: bool) -> list[str]:
    """Real words at the head, where stop lists matter, and made-up ones in the long tail."""
    chance = random.Random(0)
    words = dict.fromkeys((_CHINESE_HEAD if is_chinese else _ENGLISH_HEAD).split())
    onsets, rhymes = _ONSETS.split(), _RHYMES.split()
    characters = [chr(point) for point in chance.sample(range(0x4E00, 0x9FA5), 3000)]
    weights = _zipf(len(characters))
    while len(words) < _VOCABULARY:
        size = chance.choice([1, 2, 2, 2, 3])
        if is_chinese:
            word = "".join(chance.choices(characters, cum_weights=weights, k=size))
        else:
            word = "".join(chance.choice(onsets) + chance.choice(rhymes) for _ in range(size))
            word += chance.choice(_ENDINGS)
        words[word] = None
    return list(words)


class Prose:
    """One sentence in five is Chinese. Some words are identifiers or numbers."""

    def __init__(self, seed: str) -> None:
        self.chance = random.Random(seed)

    def words(self, count: int, is_chinese: bool = False) -> list[str]:
        return self.chance.choices(_vocabulary(is_chinese), cum_weights=_WEIGHTS, k=count)

    def sentence(self) -> str:
        is_chinese = self.chance.random() < _CHINESE_SHARE
        words = self.words(self.chance.randint(10, 24), is_chinese)
        if self.chance.random() < _IDENTIFIER_SHARE * len(words):
            a, b = self.words(2)
            forms = [f"{a}_{b}", a + b.title(), f"{a}/{b}.py", str(self.chance.randrange(9000))]
            words[self.chance.randrange(len(words))] = self.chance.choice(forms)
        return "".join(words) + "。" if is_chinese else " ".join(words) + "."

    def paragraphs(self, size: int) -> str:
        """About `size` bytes."""
        parts = []
        while size > 0:
            parts += [self.sentence(), self.chance.choice([" ", " ", "\n\n"])]
            size -= len(parts[-2].encode())
        return "".join(parts[:-1])

    def query(self, texts: list[str]) -> str:
        """Three to eight words of one text, in another order, as someone half remembers it."""
        text = self.chance.choice(texts)[:200].rstrip(".。")
        words = text.split()
        if len(words) < 8:
            words = [text[start : start + 2] for start in range(0, len(text), 2)]
        return " ".join(self.chance.sample(words, min(self.chance.randint(3, 8), len(words))))


def plain_words(text: str) -> list[str]:
    """The tokens that the peers get."""
    return re.findall(r"\w+", text.lower())
