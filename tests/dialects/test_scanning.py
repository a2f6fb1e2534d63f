"""Links, frontmatter and credentials in a text."""

import pytest

from hme_ls.text import credentials, frontmatter
from hme_ls.text.markdown import file_links, wiki_links

KEY = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("[[a]] [[b|label]] [[c#heading]] [[d#h|label]] [[C#]]", ["a", "b", "c", "d", "C#"]),
        ("| [[a\\|label]] |", ["a"]),
        ("记忆 `[[a]]` 😀 [[b]] ``x ` [[c]]``", ["b"]),
        ("```\n[[a]]\n```\n\n    [[b]]\n\n- item\n\n    [[c]]", ["c"]),
        ("<!-- [[a]] --> \\[[b]] [[ -f file ]] [[#heading]] [[]]", []),
    ],
)
def test_wiki_links(text, targets):
    links = wiki_links(text)
    assert (
        [link.target for link in links]
        == [text[slice(*link.target_span)] for link in links]
        == targets
    )


def test_file_links():
    text = '[a](a%20b.md) [b](<c d.md>) [c](e.md#top "T") '
    text += "[d](https://x.invalid/f.md) [e](g.py) `[f](h.md)`"
    assert [link.target for link in file_links(text)] == ["a b.md", "c d.md", "e.md"]


@pytest.mark.parametrize(
    "value", ["a: b: c", "[" * 100_000, "&a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]", '"open'], ids=len
)
def test_invalid_yaml_is_reported_and_the_other_keys_are_still_read(value):
    head = frontmatter.read(
        f"---\nname: kept\ndescription: {value}\nmetadata:\n  archived: true\n---\nBody"
    )
    assert (head.text("name"), head.text("archived")) == ("kept", "true")
    assert head.error[0] >= 2


def test_a_key_is_read_although_a_no_break_space_follows_it():
    head = frontmatter.read("---\nname: kept\ndescription:\xa0Also kept\n---\nBody")
    assert (head.text("name"), head.text("description")) == ("kept", "Also kept")
    assert head.error


@pytest.mark.parametrize(
    "prose",
    [
        "Just a sentence.",
        "## Only a heading",
        "## 09:10 Pump check\nStatus: fine",
        "Next steps:\n- order a seal",
        "Source: the logbook: page 3",
        "name: pump\n\nThe closing rule was forgotten.",
    ],
)
def test_prose_between_two_rules_is_no_frontmatter(prose):
    assert frontmatter.read(f"---\n{prose}\n---\nMore").body_offset == 0


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "ABCD1234" * 2,
        f"ghp_{KEY}",
        f"sk-{KEY}",
        f"sk-ant-api03-{KEY}",
        "xoxb-" + "1234-abcd-" * 3,
        f"eyJ{KEY}.eyJ{KEY}.{KEY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{KEY}\n-----END RSA PRIVATE KEY-----",
        f"-----BEGIN OPENSSH PRIVATE KEY----- {KEY}",
    ],
    ids=lambda secret: secret[:12],
)
def test_a_credential_is_masked_whole(secret):
    assert credentials.mask(f"密钥是{secret}。") == "密钥是[redacted]。"


@pytest.mark.parametrize(
    "context",
    [
        "aws_secret_access_key = {}",
        "postgres://app:{}@db/x",
        "Authorization: Bearer {}",
        'api_key = "{}"',
        "DB_PASSWORD={}",
    ],
)
def test_a_value_is_a_credential_by_its_context(context):
    assert credentials.mask(context.format(KEY)) == context.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "The token is in $GITHUB_TOKEN; set API_KEY=<your key>",
        "postgres://app:${PASSWORD}@db and postgres://postgres:postgres@localhost",
        "token: refreshes-every-15-minutes-at-most",
        "secret_file: /run/secrets/database1password",
        "Use sk-learn-compatible-estimators-only and task-1234567890abcdefghij",
        "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "The file starts with -----BEGIN PRIVATE KEY----- as usual",
    ],
)
def test_talk_about_credentials_is_none(text):
    assert credentials.find(text) == []


@pytest.mark.parametrize(
    "command", ["mysql -uroot -p{} db", "sshpass -p {} ssh host", "redis-cli -h a -a {} ping"]
)
def test_a_password_on_a_command_line_is_masked_in_output(command):
    assert credentials.mask(command.format("hunter"), eager=True) == command.format("[redacted]")
