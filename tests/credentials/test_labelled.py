"""How many credentials are caught, and how much honest text is taken for one.

The sets beside this file are model-labelled, one text to a line. `{b62:32}` stands for 32 random
letters and digits, so that no file holds anything that looks like a real key.
"""

import random
import re
import string
import uuid
from pathlib import Path

import pytest

from hme_ls.text import credentials

ALPHABETS = {
    "b62": string.ascii_letters + string.digits,
    "b64": string.ascii_letters + string.digits + "+/",
    "url": string.ascii_letters + string.digits + "-_",
    "b36": string.ascii_lowercase + string.digits,
    "hex": "0123456789abcdef",
    "upperhex": "0123456789ABCDEF",
    "upper": string.ascii_uppercase + string.digits,
    "alpha": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "digits": string.digits,
}
DRAWS = 10
SETS = sorted(path.name.partition("-")[0] for path in Path(__file__).parent.glob("*-secret.txt"))


def texts(name):
    """Each text of a set, several times over, with the random values that were put in it."""
    chance = random.Random(name)

    def fill(template):
        values = []

        def value(slot):
            if slot[1]:
                values.append("".join(chance.choices(ALPHABETS[slot[1]], k=int(slot[2]))))
            else:
                values.append(str(uuid.UUID(int=chance.getrandbits(128))))
            return values[-1]

        slots = rf"\{{(?:({'|'.join(ALPHABETS)}):(\d+)|uuid)\}}"
        return re.sub(slots, value, template.replace("\\n", "\n")), values

    templates = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [fill(template) for template in templates for _ in range(DRAWS)]


def leaks(text, values):
    masked = credentials.mask(text)
    return masked == text or max(values, key=len, default="\0") in masked


@pytest.mark.parametrize("name", SETS)
def test_at_least_95_percent_of_credentials_are_masked(name):
    cases = texts(f"{name}-secret")
    missed = [text for text, values in cases if leaks(text, values)]
    assert len(missed) <= len(cases) * 0.05, missed


@pytest.mark.parametrize("name", SETS)
def test_at_most_2_percent_of_honest_texts_are_refused(name):
    cases = texts(f"{name}-honest")
    refused = [text for text, _ in cases if credentials.find(text)]
    assert len(refused) <= len(cases) * 0.02, refused
