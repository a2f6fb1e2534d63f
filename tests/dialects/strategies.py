"""Texts made of the pieces that mean something to some reader, and settings that repeat."""

import math
import os

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

PIECES = [
    *("\n", "\n", "\r\n", "\r", "\n\n", " ", "  ", "\t", "\u2028", "\x85", "\f", "\ufeff", "\xa0"),
    *("## ", "# ", "## Facts", "§", " §", "---", "- ", "* ", "> ", "> 证据: ", "1. ", "|", "\\"),
    *("<!--", "-->", "<!-- AUTO-END -->", "<<<<<<< a", "=======", ">>>>>>> b", "```", "`"),
    *("[", "]", "(", ")", "[[a]]", "[t](a.md)", "[x]", ": ", " #", '"', "'", "{", "*x", "&x "),
    *("name: a", "metadata:", "  archived: true", "a", "word", "记忆", "😀", "e\u0301", "null"),
]
structure = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
anything = structure | st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=30
)
content = anything.filter(str.strip)


def seeded(examples):
    """The same examples in every run: all in CI, and a fifth of them elsewhere.

    HME_LS_FUZZ=10 tries ten times as many, at random, and shrinks.
    """
    factor = int(os.environ.get("HME_LS_FUZZ", "0"))
    share = factor or (1 if os.environ.get("CI") else 0.2)
    return settings(
        max_examples=math.ceil(examples * share),
        derandomize=not factor,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink] if factor else [Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


BLOCK_LINES = [
    *(
        "one §\n",
        "- two\n",
        "- three\n",
        "  wrapped\n",
        "  - nested\n",
        "  - closed §\n",
        "plain\n",
    ),
    *(
        "\n",
        "\n",
        "## Never\n",
        "### Deep\n",
        "# Top\n",
        "Lead in:\n",
        "| a | b |\n",
        "|---|---|\n",
    ),
    *("```\n", "<!--\n", "-->\n", "---\n", "-----\n", "§\n", "> quoted\n", "1. first\n", "k: v\n"),
    "A line that is long enough to have been wrapped by an editor and\n",
]
"""Lines that join, part and stand over each other."""
