"""The listing of a project's files, which says when citations must be judged again."""

import pytest

from hme_ls.engine.codebase.working_tree import WorkingTree
from hme_ls.engine.upkeep.steps import finished
from tests.support.memory import put


def changes(tree):
    return finished(tree.update(is_tracked=lambda path: False))


@pytest.mark.parametrize("path", ["a.py", "src/a.py"])
def test_a_file_that_was_seen_to_come_and_go_between_two_listings_is_a_change(workspace, path):
    put(workspace, {"src/kept.py": ""})
    tree = WorkingTree(str(workspace), None)
    changes(tree)

    put(workspace, {path: ""})
    assert tree.has(path)
    (workspace / path).unlink()
    assert [changes(tree), changes(tree)] == [{path}, set()]


def test_a_file_that_was_missing_for_a_moment_is_a_change(workspace):
    put(workspace, {"src/a.py": ""})
    tree = WorkingTree(str(workspace), None)
    changes(tree)

    (workspace / "src" / "a.py").unlink()
    assert not tree.has("src/a.py")
    put(workspace, {"src/a.py": ""})
    assert [changes(tree), changes(tree)] == [{"src/a.py"}, set()]


def test_a_file_that_is_never_listed_is_no_change_while_it_stays(workspace):
    put(workspace, {"node_modules/a.js": ""})
    tree = WorkingTree(str(workspace), None)
    changes(tree)

    assert tree.has("node_modules/a.js")
    assert changes(tree) == set()
