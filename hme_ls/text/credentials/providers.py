"""Keys that say what they are: by a prefix such as `gsk_`, or by a rule of detect-secrets."""

import re
from functools import cache

_ISSUERS = {
    "an AWS access key": r"A[KS]IA[0-9A-Z]{16}\b",
    "a GitHub token": r"gh[pousr]_|github_pat_",
    "a GitLab token": r"gl(?:pat|dt|rt|ptt)-",
    "a Slack token": r"xox[a-z]-|xapp-",
    "a Google key": r"AIza|GOCSPX-|ya29\.",
    "a JSON web token": r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8}",
    "an API key": (
        r"[sr]k[-_]|(?:key|api|pat|secret|token)[-_]|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_|sbp_|dapi"
        r"|LTAI|AKID|NRAK-|PMAK-|ATATT|hvs\.|dp\.(?:pt|st)\.|AGE-SECRET-KEY-|pul-|sntry[su]_"
        r"|sq[apu]_|[a-z]+\d?[-_](?:sk|pat|api|key|tkn|pt)[-_]|pat\w{14}\.|\d{8,10}:AA|(?:hf|npm|gsk)_|pypi-"
    ),
}
_ISSUED = re.compile("|".join(f"({shape})" for shape in _ISSUERS.values()), re.ASCII)

# Most newer keys are a short name, then 30 or more random characters in both cases. Ids that
# follow the same fashion are shorter, or have one of these names.
_PREFIXED = re.compile(
    r"(?!(?:sha\d+|pk|pub|phc|cs|pi|msg|req|call|toolu|chatcmpl|resp|run|dpl|prj|id)[-_])"
    r"[a-z][a-z0-9]{1,9}[-_](?:[a-z0-9]{1,8}[-_]){0,2}(?=[\w-]*[A-Z])(?=[\w-]*[a-z])[\w-]{30}",
    re.ASCII,
)

# These two take placeholders for credentials, so `passwords` and `private_keys` do their work.
_REPLACED_RULES = ("Basic Auth Credentials", "Private Key")


def issuer(token: str) -> str | None:
    """The kind of credential that starts as `token` does, whatever the text around it says."""
    found = _ISSUED.match(token)
    return list(_ISSUERS)[found.lastindex - 1] if found and found.lastindex else None


def has_key_shape(token: str) -> bool:
    """Whether a random token that nothing names has the shape of some provider's key."""
    return bool(_PREFIXED.match(token)) or any(rule.search(token) for rule in _library_rules())


@cache
def _library_rules() -> list[re.Pattern[str]]:
    """Loading them takes a tenth of a second, and most memory never needs them."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
    from detect_secrets.plugins.base import RegexBasedDetector

    return [
        rule
        for kind, detector in get_mapping_from_secret_type_to_class().items()
        if issubclass(detector, RegexBasedDetector) and kind not in _REPLACED_RULES
        for rule in detector().denylist
    ]
