"""Small stores in the shapes that other tools and people leave behind."""

HME = {
    "MEMORY.md": "Uses pnpm, not npm §\n构建用 make release §\nSee § 4 of the licence §\n",
    "archive.md": (
        "## Facts\nThe API listens on 8080 §\n\n"
        "## Lessons\nsqlx needs DATABASE_URL at build time §\nCafé menus are cached for a day §\n"
    ),
}

NOTES = {
    "MEMORY.md": (
        "# Project memory\n\n"
        "<!-- kept by hand -->\n"
        "## Workflow\n"
        "- [Deploy](project_deploy.md) — blue and green, never on Fridays\n"
        "- ⚠️ [Review style](feedback-review.md): terse\n"
        "- Staging lives in Frankfurt\n\n"
        "## Reference\n"
        "| [Café](café%20notes.md) | opening hours |\n"
        "See [the deploy note](project_deploy.md) and [中文](中文笔记.md) before a release.\n"
    ),
    "project_deploy.md": (
        "---\nname: deploy\ndescription: >\n  How releases\n  go out\n"
        "metadata: \n  type: project\n  owner: ops  # a comment\n---\n\n"
        "Run `make release`. See [[review]] and {{placeholders}}.\n"
    ),
    "feedback-review.md": (
        '---\nname: Review style\ndescription: "Short: no praise"\ntype: feedback\n---\n'
        "Keep review comments short.\n"
    ),
    "café notes.md": "The canteen closes at three.\n",
    "中文笔记.md": (
        "---\nname: 中文笔记\ndescription: a: b: c\n---\n\n数据库迁移用 sqlx migrate。\n"
    ),
    "sub/unlisted.md": (
        "---\nname: unlisted\nmetadata: {type: user, level: 2}\n---\nNobody points at zebras.\n"
    ),
}

LAYERED = {
    "index.txt": (
        "# [Memory Index - L1]\nRead this first.\n<!-- AUTO-BEGIN -->\n"
        "[L2] ports\n[L2] Café\n[L3] sops/release-steps.md\n<!-- AUTO-END -->\n"
        "[RULES]\n  Never   force-push.\n"
    ),
    "facts.md": (
        "# [Facts - L2]\nOne section for each fact.\n\n"
        "## ports\nThe API listens on 8080.\n\n> 证据: curl answered\n\n\n"
        "## old host\nThe build host was zeus.\n\n> 证据: ssh\n"
        "## Café\n数据库迁移用 sqlx migrate。\n\n> 证据: 用户说的\n"
    ),
    "sops/release-steps.md": "# Release steps\n\n1. Tag\n2. Push\n\n> 证据: released 1.2\n",
    "sops/README.md": "Not an entry.\n",
    "memory-meta.json": {
        "facts": {
            "ports": {
                "sourceSession": "s-1",
                "sourceSeqs": [4, 5],
                "archived": False,
                "createdAt": "2020-01-02T03:04:05.000Z",
                "related": ["old host", "release-steps", "nothing"],
                "colour": "blue",
            },
            "old host": {"archived": True},
        },
        "sops": {},
        "version": 5,
    },
    ".history/fact-ports-1577934245000.md": "# ports\n\nThe API listens on 80.\n\n> 证据: guess\n",
    ".history/fact-ports-backup-1677934245000.md": "# ports backup\n\nOther.\n\n> 证据: x\n",
    "pending/pending-1577934245000-abc123.md": (
        "# Pending Memory Candidate\n\n- sourceSession: s-2\n- sourceSeqs: [7,9]\n"
        "- capturedAt: 2020-01-02T03:04:05.000Z\n- kind: retry-sequence\n\n"
        "## 重试序列\n\n### bash（失败 1 次后成功）\n"
        "- 错误尾部: quokka missing\n- 成功结果尾部: ok\n"
    ),
}

SAMPLES = {"hme": HME, "notes": NOTES, "layered": LAYERED}
