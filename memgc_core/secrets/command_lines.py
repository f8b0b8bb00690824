"""Passwords that are given to a program: `mysql -pX`, `curl -u ann:X`, `--password X`."""

import re
from collections.abc import Iterator

from memgc_core.secrets.shapes import (
    COOKIE,
    PASSWORD,
    Secret,
    is_given_password,
    is_surely_password,
    is_token,
)

_USER = r"""[^\s:%'"]{1,100}"""
# A short option means a password only to some programs: `-p` is a port to ssh and to psql.
_OPTION_OF = {
    r"mysql\w*|mariadb[\w-]*|mycli|7z[ar]?|(?:un)?rar": r"-p",
    r"sshpass|mongo\w*|(?:docker|podman|az|oc|cf|registry) login|cqlsh|evil-winrm": r"-p ?",
    r"sqlcmd|bcp|[io]sql|mosquitto_\w+|(?:un)?zip|ipmitool": r"-P ?",
    r"(?:redis|valkey)-cli": r"-a ",
    r"ldap\w+|security add-\w+-password": r"-w ?",
    r"curl|lftp": rf"""(?:-[a-zA-Z]{{0,5}}[uU] ?|--(?:proxy-)?user[ =])['"]?{_USER}[:,]""",
    r"https?|xh": rf"""(?:-a|--auth)[ =]['"]?{_USER}:""",
    r"smb\w+|rpcclient": rf"""(?:-U ?|--user[ =])['"]?{_USER}%""",
    r"openssl": r"(?:-k |pass:)",
    r"htpasswd": r"-[a-zA-Z]*b[a-zA-Z]* \S+ \S+ ",
}
_VALUE = r"""(?:(?<![:%,])['"](?P<quoted>[^'"\n]{1,200})['"]|(?P<plain>[^\s'"`-][^\s'"`]{0,255}))"""
# Up to the end of the command, which may go on after a backslash.
_ARGUMENTS = r"(?:[ \t]++(?:\\\r?\n|[^\s|;&`]{1,300}+)){0,24}?[ \t]++"

_COMMANDS = [
    re.compile(rf"(?<![\w.-])(?:{program}){_ARGUMENTS}{option}{_VALUE}")
    for program, option in _OPTION_OF.items()
]
_AROUND_VALUE = (
    (r"--?(?:[a-z]{1,12}-?)?pass(?:word|wd|phrase)? ", ""),
    (rf"""--user[ =]['"]?{_USER}:""", ""),
    (r"identified (?:with \w+ )?by (?=['\"])", ""),
    (r"echo ", r" ?\| ?(?:sudo -S|passwd --stdin|[^|\n]{0,200}--password-stdin)"),
    (rf"""echo ['"]?{_USER}:""", r"""['"]? ?\| ?(?:sudo )?chpasswd"""),
)
_ANYWHERE = [
    re.compile(rf"(?<![\w-]){lead}{_VALUE}{rest}", re.IGNORECASE) for lead, rest in _AROUND_VALUE
]
# One pass for how any of the rules opens spares a long text a pass for each.
_OPENING = re.compile(
    rf"(?<![\w-])(?:(?:{'|'.join(_OPTION_OF)})[ \t]|(?i:{'|'.join(dict(_AROUND_VALUE))}))"
)
_COOKIES = re.compile(r"""(?i:cookie: |--cookie[ =])['"]?((?:[\w.-]{1,80}=[^\s;'"`]++(?:; ?)?)+)""")
_GOES_ON = re.compile(r" [A-Za-z]|[.,]")
_COOKIE = re.compile(r"=([^\s;]+)")


def in_commands(text: str) -> Iterator[Secret]:
    if _OPENING.search(text) and ("-" in text or "|" in text or "identified" in text.lower()):
        for rule in (*_COMMANDS, *_ANYWHERE):
            yield from filter(None, map(_password_in, rule.finditer(text)))
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            if is_token(cookie[1]):
                yield Secret(*cookie.span(1), COOKIE)


def _password_in(match: re.Match[str]) -> Secret | None:
    group = "quoted" if match["quoted"] else "plain"
    start, value = match.start(group), match[group]
    if group == "plain":
        value = value.rstrip(".,;" if "(" in value else ".,;)")
    # "Use --password with care" talks of an option. A command would end, or go on with another.
    after = match.string[start + len(value) : start + len(value) + 3]
    is_in_prose = group == "plain" and match.string[start - 1] == " " and _GOES_ON.match(after)
    is_named = match.re in _ANYWHERE and is_in_prose
    found = is_surely_password(value) if is_named else is_given_password(value)
    return Secret(start, start + len(value), PASSWORD) if found else None
