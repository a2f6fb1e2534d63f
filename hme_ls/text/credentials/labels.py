"""What the words around a random value say that it is."""

import re
from typing import Literal

Label = Literal["secret", "public"]

_REACH = 80
_MOST_TABLE_CHARACTERS = 8000

_WORDS = re.compile(
    r"""
      (?P<public>
        (?<![a-z])(?:
          (?:public|publishable|pub|cache|primary|foreign|sort|partition|idempotency|host|site
            |object|issue|gpg|pgp|row|dedup\w*|routing|shard|lookup|map|page|continuation)
            [ _-]?(?:key|token)s?
          | (?:key|token|secret|password)[ _-]?(?:id|name|arn|hash|address|contract)
          | commit|revision|rev|sha\d*|md5|hash(?:es)?|digest|checksum|integrity|fingerprint|etag
          | thumbprint|uuid|guid|ids?|sid|version|build|image|tag|branch|migration|pod|nonce
          | ssh-(?:rsa|ed25519)|ecdsa|fixed|introduced|since|reverted|merged|pinned
        )(?![a-z])
        | 公钥|主键|缓存键|提交|哈希|指纹|校验|摘要|版本|编号|分支|镜像|修复
      )
    | (?P<secret>
        (?:key|token|secret|passw(?:or)?d|passphrase|credential)s?(?![a-z])
        | (?<![a-z])(?:pass|pwd|pw|pat|psk|auth|authorization|bearer|basic|creds?|cookie|sig
          |sessionid|session(?=\W{0,2}=|["']?:)
          |totp|hmac|jwt|fernet|cipher|login=?$|[sa]k(?!-))(?![a-z])
        | 密钥|秘钥|私钥|令牌|密码|口令|凭证|凭据|授权码|加签|鉴权
      )
    """,
    re.VERBOSE,
)
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LINE_ABOVE = re.compile(r"(?<=[:：a-z])\s*(?:```\w*\s*)?\Z")
_END_OF_CLAUSE = re.compile(r"[.!?] |[。；！？]|\n(?! *value:)|://")
_NAMED_AFTERWARDS = re.compile(
    r"""[`"'*);]* *(?:as |is |作为|是|就是|#|//) ?([^,.;，。；\n]{1,40})"""
)


def label(text: str, start: int, end: int) -> Label | None:
    """What the value at `start` is called: by its column in a table, or the nearest telling word.

    "The API key for staging is X" gives `secret`, and "token refresh broke in commit X" `public`.
    """
    # A name may stand alone on the line above, or above a code fence.
    before = _LINE_ABOVE.sub("", text[max(start - _REACH, 0) : start])
    afterwards = _NAMED_AFTERWARDS.match(text, end)
    return (
        _last_word(column_title(text, start))
        or _last_word(_END_OF_CLAUSE.split(before)[-1])
        or _last_word(afterwards[1] if afterwards else "")
    )


def _last_word(words: str) -> Label | None:
    found = list(_WORDS.finditer(_CAMEL_JOINT.sub(" ", words).lower()))
    if not found:
        return None
    return "secret" if found[-1]["secret"] else "public"


def column_title(text: str, start: int) -> str:
    """The title of the table's column that `start` is in. Empty outside a table."""
    earliest = max(start - _MOST_TABLE_CHARACTERS, 0)
    row = text[max(text.rfind("\n", earliest, start) + 1, earliest) : start]
    if not row.lstrip().startswith("|") or (rule := text.rfind("--", earliest, start)) < 0:
        return ""
    header = text[earliest:rule].rpartition("\n")[0].rpartition("\n")[2]
    titles, column = header.split("|"), row.count("|")
    return titles[column] if column < len(titles) else ""
