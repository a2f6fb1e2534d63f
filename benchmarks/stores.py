"""Generated projects in each dialect, written as plain files."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.prose import Prose

DIALECTS = ("hme", "notes", "layered")
_LINKS = 5
_CORE_FACTS = 8


@dataclass
class Project:
    dialect: str
    root: Path
    prose: Prose
    store: Path
    options: dict[str, Any] = field(default_factory=dict)
    """The settings under which the store is mounted and has room."""
    texts: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    @property
    def sample(self) -> Path:
        """The file that an editor would open: a note, or else the one that holds every entry."""
        if self.dialect == "notes":
            return self.store / f"{self.names[0]}.md"
        return self.store / ("archive.md" if self.dialect == "hme" else "facts.md")

    def query(self) -> str:
        return self.prose.query(self.texts)

    def question(self) -> str:
        """Key words among five others, which may well be in no such entry."""
        return " ".join([*self.prose.words(3), self.query(), *self.prose.words(2)])

    def addition(self) -> dict[str, Any]:
        """The parameters of `memory/write` for a new entry of this project's usual kind."""
        if self.dialect == "hme":
            return {"tier": "archive", "content": self.prose.sentence()}
        name = "-".join([*self.prose.words(2), f"{self.prose.chance.getrandbits(32):x}"])
        content = self.prose.paragraphs(300)
        return {"tier": "note", "name": name, "content": content, "evidence": "the tests passed"}


def generate(home: Path, dialect: str, count: int, *, note_bytes: int = 900, seed: str) -> Project:
    """A project with `count` entries: one-line facts in `hme`, else notes with five links each."""
    name = f"{dialect}-{count}-{seed}"
    root = home / "code" / name
    (root / ".git").mkdir(parents=True)
    project = Project(dialect, root, Prose(name), root / ".dsh" / "hme")
    if dialect == "hme":
        files = _facts(project, count)
    else:
        _think_of_notes(project, count, note_bytes)
        files = _notes(project) if dialect == "notes" else _layered(project, home, name)
    project.store.mkdir(parents=True)
    for file, text in files.items():
        path = project.store / file
        path.write_bytes(text.encode())
        written = time.time() - project.prose.chance.uniform(1, 300) * 86400
        os.utime(path, (written, written))
    return project


def _facts(project: Project, count: int) -> dict[str, str]:
    project.texts = [project.prose.sentence() for _ in range(count)]
    project.options = {"archiveCharLimit": max(131_072, count * 200)}
    lines = [f"{text} §\n" for text in project.texts]
    archive = "\n".join(
        f"## {category}\n" + "".join(lines[offset::4])
        for offset, category in enumerate(["Facts", "Preferences", "Methods", "Lessons"])
    )
    core = "".join(f"{project.prose.sentence()} §\n" for _ in range(_CORE_FACTS))
    return {"archive.md": archive, "MEMORY.md": core}


def _think_of_notes(project: Project, count: int, size: int) -> None:
    prose = project.prose
    project.names = ["-".join([*prose.words(2), str(number)]) for number in range(count)]
    for _ in range(count):
        links = ", ".join(f"[[{name}]]" for name in prose.chance.sample(project.names, _LINKS))
        project.texts.append(f"{prose.paragraphs(size - 150)}\n\nSee {links}.")


def _notes(project: Project) -> dict[str, str]:
    project.store /= "notes"
    files, pointers = {}, []
    for name, text in zip(project.names, project.texts, strict=True):
        hook = " ".join(project.prose.words(7))
        files[f"{name}.md"] = (
            f"---\nname: {name}\ndescription: {hook}\nmetadata:\n  type: project\n---\n\n{text}\n"
        )
        pointers.append(f"- [{name}]({name}.md) — {hook}\n")
    return files | {"MEMORY.md": "".join(pointers)}


def _layered(project: Project, home: Path, namespace: str) -> dict[str, str]:
    project.store = home / ".dsh" / "memory" / namespace
    project.options = {"defaultNamespace": namespace}
    sections = zip(project.names, project.texts, strict=True)
    facts = "".join(f"## {name}\n{text}\n\n> 证据: the tests passed\n\n" for name, text in sections)
    listed = "".join(f"[L2] {name}\n" for name in project.names[:30])
    index = f"# [Memory Index - L1]\n<!-- AUTO-BEGIN -->\n{listed}<!-- AUTO-END -->\n"
    return {"facts.md": f"# [Facts - L2]\n\n{facts}", "index.txt": index}
