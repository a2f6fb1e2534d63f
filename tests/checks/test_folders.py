"""Folders as Claude Code leaves them, through the real process."""

from tests.support.memory import put, read, refused, tree

INDEX = """\
---
updated: 2025-03-01
---
# Memory

<!-- Keep under 200 lines. -->
> Read the feedback notes first.

## User
- [Role](user_role.md) — backend engineer, new to the front end
- ⭐ **[Review style](feedback_review_style.md)**: terse
- Prefers `pnpm`; config is in [the docs](docs/setup.md), templates use {{name}}
- [Ship](project_deploy.md), [undo](ops/rollback%20steps.md) and [[Flaky tests are quarantined]]

## Services
| Service | Port | Notes |
|---|---|---|
| api | 8080 | see § 3 of reference_ports.md |
| web | 3000 | [dashboard](https://example.com/dash.md) |

## Staging
| Service | Port | Notes |
|---|---|---|
- Tests: `make test`

## Production
- Tests: `make test`
"""
FOLDER = {
    "MEMORY.md": INDEX,
    "user_role.md": (
        "---\nname: user-role\ndescription: >-\n  A backend engineer,\n  new to React\n"
        "metadata: \n  node_type: memory\n  type: user\n---\n\n"
        "See [[feedback-review-style]], [[review_style]] and [[project_deploy.md]].\n"
    ),
    "feedback_review_style.md": (
        '---\nname: Review comments stay short\ndescription: "Terse: no praise (PR #41)"\n'
        "type: feedback\n---\n**Why:** the user said so yesterday.\n"
        "**How to apply:** as in [the guide](../../CONTRIBUTING.md) and [this](src/README.md).\n"
        "Related: [[deploy#Checklist|deploys]], [[not-written-yet]].\n"
    ),
    "project_deploy.md": (
        "---\nname: project_deploy\nmetadata:\n  type: project\n---\n## Checklist\n"
        "1. Check the lock:\n   ```sh\n   [[ -f lock ]] && echo [[locked]]\n   ```\n"
        "2. `[[bin]]` in Cargo.toml names the target; set TOKEN=${DEPLOY_TOKEN}.\n"
        "3. Logs go to /tmp/deploy.log; use postgres://app:password@localhost/app.\n"
        "\nSee [[flaky]] and [[User_Role]].\n"
    ),
    "ops/rollback steps.md": "# Rolling back\n\nAfter [[deploy]], see [[on-call]].\n",
    "flaky.md": "---\nname: Flaky tests are quarantined\n---\n见 [[部署]]。\n",
    "reference_ports.md": "---\nname: ports\ndescription: Ports — all of them\n---\n| a | b |\n",
    "project_部署.md": "部署在周五之前完成。\n",
}


async def test_a_healthy_folder_has_only_its_missing_notes(connect, tmp_path):
    put(folder := tmp_path.resolve() / "projects" / "-code-shop" / "memory", FOLDER)
    before = tree(folder)
    client = await connect()
    result = await client.request("memory/check", folder=str(folder.parents[1]), fix=True)
    assert [(p["code"], p["message"]) for p in result["problems"]] == [
        ("broken-link", 'No note is named "not-written-yet".'),
        ("broken-link", 'No note is named "on-call".'),
    ]
    assert (result["fixed"], tree(folder)) == ([], before)


async def test_only_certain_fixes_are_applied(connect, workspace):
    files = {
        "MEMORY.md": "- [Moved](moved.md) — here\r\n- [Gone](gone.md)\r\n- [C](comment.md)\r\n",
        "sub/moved.md": "---\r\ndescription: Rule: never push\r\n---\r\nOne",
        "comment.md": "---\ndescription: Short # or a comment\n---\nTwo",
        "cut.md": "---\ndescription: Fixed in #12\n---\nThree",
    }
    put(folder := workspace / "memory", files)
    client = await connect()
    result = await client.request("memory/check", folder=str(workspace), fix=True)
    assert [problem["code"] for problem in result["problems"]] == [
        "dead-pointer",
        "frontmatter",
        "unlisted-note",
    ]
    assert read(folder / "MEMORY.md") == (
        "- [Moved](sub/moved.md) — here\r\n- [Gone](gone.md)\r\n- [C](comment.md)\r\n"
    )
    assert read(folder / "sub/moved.md") == '---\r\ndescription: "Rule: never push"\r\n---\r\nOne'
    assert read(folder / "comment.md") == files["comment.md"]


async def test_bad_paths_are_named(connect, workspace):
    client = await connect()
    for params in ({"paths": ["a.md"]}, {"folder": "x"}, {"folder": str(workspace / "none")}):
        error = await refused(-32602, client.request("memory/check", params))
        assert next(iter(params)) in error.message


async def test_fixing_is_in_history_and_can_be_rolled_back(connect, workspace):
    note = "---\ndescription: Rule: never push\n---\nOne"
    files = {"MEMORY.md": "- [A](a.md) — here\n", "sub/a.md": note}
    put(folder := workspace / ".dsh/hme/notes", files)
    client = await connect()
    assert len((await client.request("memory/check", fix=True))["fixed"]) == 2
    assert read(folder / "sub/a.md") != note
    await client.request("memory/rollback", name="a")
    assert read(folder / "sub/a.md") == note


async def test_prose_between_two_rules_is_never_rewritten(connect, workspace):
    log = "---\nSource: the logbook: page 3\ntime: 09:10: pumps\n---\nThe valve leaks.\n"
    put(folder := workspace / ".dsh/hme/notes", {"log.md": log})
    assert (await (await connect()).request("memory/check", fix=True))["fixed"] == []
    assert read(folder / "log.md") == log
