from xml.etree import ElementTree

from benchmarks import pages, report
from benchmarks.figures import Cell, Figure, Gap

RUN = report.Run(
    "a machine",
    "1",
    [
        Figure("quick", 1).faster(15, "peer", 20),
        Figure("slow & late", 2).faster(15, "peer", 20),
        Figure("near", 3).within(4, "peer", 1),
        Figure("far", 5).within(4, "peer", 1),
        Figure("small", 99, "MB").under(100),
        Figure("large", 100, "MB").under(100),
        Gap("absent", "no peer"),
        Cell("MCP", "read", "notes 100", 1.5),
    ],
)


def test_publishing_marks_each_miss_and_keeps_the_prose(tmp_path, monkeypatch):
    summary, page = tmp_path / "performance.md", tmp_path / "timings.md"
    for copy in (summary, page):
        copy.write_bytes((pages.DOCS / copy.name).read_bytes())
    (tmp_path / "images").mkdir()
    monkeypatch.setattr(pages, "DOCS", tmp_path)
    pages.publish(RUN)
    for text in (copy.read_text(encoding="utf-8") for copy in (summary, page)):
        missed = [line.split(" | ")[0] for line in text.splitlines() if "**missed**" in line]
        assert missed == ["| slow & late", "| far", "| large"]
    for part in ["3 of 6 targets", "Not measured: absent", "| read | 1.50 |", "## Every feature"]:
        assert part in text
    labels = [shape.text for shape in ElementTree.parse(tmp_path / "images/performance.svg").iter()]
    assert {"20.0×", "10.0×, missed"} <= set(labels)
