"""Keys that their shape gives away: the rules of detect-secrets, and vendors that it lacks."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

from memgc_core.secrets.shapes import Secret

# Left out: detectors of labelled values and entropy, which take prose, commit hashes and UUIDs for
# secrets, and of public IP addresses. Only patterns are used, so no key is ever sent for checking.
_DETECTORS = {
    "aws.AWSKeyDetector": "an AWS key",
    "azure_storage_key.AzureStorageKeyDetector": "an Azure storage key",
    "discord.DiscordBotTokenDetector": "a Discord token",
    "github_token.GitHubTokenDetector": "a GitHub token",
    "gitlab_token.GitLabTokenDetector": "a GitLab token",
    "jwt.JwtTokenDetector": "a JSON Web Token",
    "mailchimp.MailchimpDetector": "a Mailchimp key",
    "openai.OpenAIDetector": "an OpenAI key",
    "pypi_token.PypiTokenDetector": "a PyPI token",
    "sendgrid.SendGridDetector": "a SendGrid key",
    "slack.SlackDetector": "a Slack token",
    "square_oauth.SquareOAuthDetector": "a Square secret",
    "stripe.StripeDetector": "a Stripe key",
    "telegram_token.TelegramBotTokenDetector": "a Telegram token",
    "twilio.TwilioKeyDetector": "a Twilio key",
}
_MORE_FORMATS = {
    "an Anthropic key": r"sk-ant-[\w-]{20}",
    "an OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{20}",
    "an OpenRouter key": r"sk-or-v1-\w{20}",
    "a Google key": r"AIza[\w-]{30}|ya29\.[\w-]{20}|GOCSPX-[\w-]{20}",
    "a GitHub token": r"github_pat_\w{22}|gh[pousr]_[^\W_]{20}",
    "a Hugging Face token": r"hf_[^\W_]{30}",
    "a Stripe key": r"(?:[rs]k_(?:live|test)|whsec)_[^\W_]{16}",
    "a Slack token": r"x(?:ox[abeprs]|app)-[\w-]{16}",
    "an npm token": r"npm_[^\W_]{30}",
    "a Discord webhook": r"https://discord(?:app)?\.com/api/webhooks/\d+/[\w-]{20}",
    "an API key": (
        r"(?:sk|xai|pplx|tvly(?:-dev|-prod)?|csk|m0|fc)-[^\W_]{20}|(?:nvapi|sk-lf)-[\w-]{30}"
        r"|(?:gsk|r8|sk|lsv2_(?:pt|sk)|do[opr]_v1|shp(?:at|ss)|lin_api|ntn|sbp)_[^\W_]{24}"
        r"|(?:pcsk_|sb_secret_|hvs\.|dckr_pat_|tskey-|AGE-SECRET-KEY-1)[\w-]{24}"
    ),
}

_PRIVATE_KEY = re.compile(
    r"(?:-{4,5} ?)?BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?"
    # The body runs to the END line, or for as long as it looks like one if the key was cut short.
    r"(?:(?:(?!BEGIN ).){8,20000}?END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?(?: ?-{4,5})?"
    r"|(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++)"
    r"|PuTTY-User-Key-File-\d.*",
    re.DOTALL,
)

_START = re.compile(r"(?<![\w-])(?=[\w.:/+=-]{20})\w[\w-]*", re.ASCII)
_UNBROKEN = re.compile(r"[\w-]{20}", re.ASCII)
_HARMLESS = re.compile(r"(?:[A-Za-z][a-z]{0,14}(?:[_-]|$))+|[\da-f-]+|(?:[A-Z]{1,12}(?:_|$))+")
_REST = re.compile(r"(?:\.?[\w+/-])*+=*", re.ASCII)
# Some patterns take quadratic time, so each sees only this much. `_REST` finds the real end.
_WINDOW = 400


def formatted_keys(text: str) -> Iterator[Secret]:
    """Each key in a known format."""
    # Importing detect-secrets takes longer than all the flags of a large store do.
    if all(_HARMLESS.fullmatch(run) for run in re.findall(r"(?a)[\w-]{20,}", text)):
        return
    end = 0
    for word in _START.finditer(text):
        start = word.start()
        if start < end or not _UNBROKEN.search(text, start, start + _WINDOW):
            continue
        for name, pattern in _formats():
            if (key := pattern.match(text, start, start + _WINDOW)) and (
                rest := _REST.match(text, key.end())
            ):
                end = rest.end()
                yield Secret(start, end, name)
                break


def private_keys(text: str) -> Iterator[Secret]:
    if "PRIVATE KEY" in text or "PuTTY" in text:
        yield from (Secret(*key.span(), "a private key") for key in _PRIVATE_KEY.finditer(text))


@cache
def _formats() -> list[tuple[str, re.Pattern[str]]]:
    formats = []
    for detector, name in _DETECTORS.items():
        module, _, class_name = detector.partition(".")
        plugin = getattr(import_module(f"detect_secrets.plugins.{module}"), class_name)
        formats += [(name, pattern) for pattern in plugin().denylist]
    return formats + [(name, re.compile(rule, re.ASCII)) for name, rule in _MORE_FORMATS.items()]
