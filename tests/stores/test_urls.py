import pytest

from memgc_core.secrets.addresses import without_password


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ada:hunter2@db:5432/app", "postgresql://ada:***@db:5432/app"),
        ("postgresql://ada:hu@nt/er#2@db/app", "postgresql://ada:***@db/app"),
        ("postgresql://ada:my_token=hunter2@db/app", "postgresql://ada:***@db/app"),
        ("postgresql://ada:hunter 2@db/app", "postgresql://ada:***@db/app"),
        ("postgresql://ada:12/34@db/app", "postgresql://ada:***@db/app"),
        ("postgresql://:hunter2@db/app", "postgresql://:***@db/app"),
        ("postgresql://db/app?password=hunter2&user=a", "postgresql://db/app?password=***&user=a"),
        ("postgresql://db:1/app?password=hun@ter2", "postgresql://db:1/app?password=***"),
        ("https://db:6333?api_key=hunter2", "https://db:6333?api_key=***"),
        ("host=db password='hunter 2' user=ada", "host=db password=*** user=ada"),
        ("no http://a:hunter2@b, nor http://c:hunter2@d", "no http://a:***@b, nor http://c:***@d"),
    ],
)
def test_secrets_are_hidden(text, shown):
    assert without_password(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "postgresql://ada@db:5432/app",
        "http://localhost:6333",
        "notes/a:b@c.json",
        "postgresql://db:5432/app?user=a@b",
        "http://db:6333 failed; tell a@b",
    ],
)
def test_text_without_a_secret_is_unchanged(text):
    assert without_password(text) == text
