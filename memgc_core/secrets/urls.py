"""Secrets in a URL: before its host, in its query, or as part of its path."""

import re
from collections.abc import Iterator

from memgc_core.secrets.shapes import (
    PASSWORD,
    Secret,
    is_placeholder,
    is_surely_password,
    is_token,
)

_WITH_PASSWORD, _WITH_TOKEN = "a URL with a password", "a URL with a token"

_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,200}+:(?!\d{1,5}[/?,])([^\s\"<>]{1,200})@[\w\[]")
_HOST_PASSWORD = re.compile(r"(?<![\w/])(?!mailto)\w{1,40}:([^\s@:]{6,100})@(?!sha256)\w")
_TOKENS = [
    re.compile(r"\bbot(\d{6,12}(?::|%3A)[\w-]{30,})"),  # Telegram.
    re.compile(r"://([\w-]{20,200}+):?@\w"),
    re.compile(
        r"[?&#;](?:[\w-]{0,20}(?:signature|sessionid|credential)|sig|key|auth|code|jwt|appid|sid)"
        r"=([\w%+/=.~-]{15,}[\w%=-])",
        re.IGNORECASE,
    ),
    re.compile(
        r"(?:(?<=\w)/(?:(?:web)?hooks?|IncomingWebhook|token|key)(?:/[a-z\d]{1,12}){0,3}"
        r"|(?:infura\.io|alchemy(?:api)?\.\w+)/v\d|hc-ping\.com)/([\w-]{20,})(?!\.?\w)"
    ),
]


def in_urls(text: str) -> Iterator[Secret]:
    if "@" in text:
        for url in _URL_PASSWORD.finditer(text):
            if not is_placeholder(url[1]):
                yield Secret(*url.span(1), _WITH_PASSWORD)
        for login in _HOST_PASSWORD.finditer(text):
            if is_surely_password(login[1]) and not login[1].islower():
                yield Secret(*login.span(1), PASSWORD)
    if "/" in text or "bot" in text:
        for match in (match for rule in _TOKENS for match in rule.finditer(text)):
            if is_token(match[1]) and not is_placeholder(match[1]):
                yield Secret(*match.span(1), _WITH_TOKEN)
