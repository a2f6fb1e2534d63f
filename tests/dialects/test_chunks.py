"""A file's next version shares the chunks that an edit has left alone, and no others."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from hme_ls.text import chunks, document
from hme_ls.text.document import Document
from hme_ls.text.lines import split_lines
from tests.dialects.strategies import seeded

pieces = st.lists(
    st.sampled_from(["a\n", "\n", "b c\r\n", "证据\n", "cut", "\r", "a longer line\n"])
)
edits = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 12), pieces.map("".join)), max_size=3
)


@seeded(300)
@given(first=pieces, versions=st.lists(edits, max_size=5), bom=st.sampled_from(["", "\ufeff"]))
def test_chunks_are_the_whole_lines_of_each_version(first, versions, bom):
    with patch.object(chunks, "CHUNK_SIZE", 6), patch.object(document, "CHUNK_SIZE", 0):
        old = Document("", "".join(first) * 4, bom)
        for version in [[], *versions]:
            text = old.text
            for at, removed, inserted in version:
                text = text[:at] + inserted + text[at + removed :]
            new = Document("", text, bom)
            new.follow(old)
            found = list(new.scanned(split_lines))
            assert [line for _, lines in found for line in lines] == split_lines(text)
            assert all(text.startswith("".join(lines), offset) for offset, lines in found)
            assert new.data == (bom + text).encode()
            assert new.line_starts == Document("", text).line_starts
            old = new


def test_only_the_chunks_around_edits_are_scanned_again():
    old = Document("", "".join(f"## topic {n}\nIt holds for host {n}.\n\n" for n in range(10_000)))
    new = Document("", old.text.replace("host 100.", "none.").replace("host 9000.", "all hosts."))
    scanned = []
    list(old.scanned(scanned.append))
    scanned.clear()
    new.follow(old)
    list(new.scanned(scanned.append))
    assert [("none" in text, "all hosts" in text) for text in scanned] == [
        (True, False),
        (False, True),
    ]
