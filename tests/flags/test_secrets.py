import subprocess
import sys

import pytest

from memgc_core.display import masked_fields
from memgc_core.limits import MAX_MEMORY_CHARS
from memgc_core.secrets import MASK, holds_secret, mask, mask_edit, redact, secret_spans
from tests.flags.helpers import fake, memory, reasons

HEX = "3f9a7c1e5b2d8046"  # pragma: allowlist secret
UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
PEM = "-----{} RSA PRIVATE" + " KEY-----"
KEYS = [
    (fake("AK" + "IA", 16, "Q7W2E9R4"), "AWS"),
    (fake("gh" + "p_", 36), "GitHub"),
    ("gh" + "p_" + "a" * 36, "GitHub"),
    (fake("github" + "_pat_", 82), "GitHub"),
    (fake("gl" + "pat-", 20), "GitLab"),
    (fake("sk-" + "ant-api03-", 95), "Anthropic"),
    (fake("sk-" + "proj-", 120), "OpenAI"),
    (fake("sk-", 20) + fake("T3Blb" + "kFJ", 20), "OpenAI"),
    (fake("sk-", 32, HEX), "API key"),
    (fake("AI" + "za", 35), "Google"),
    (fake("hf" + "_", 34), "Hugging Face"),
    (fake("gsk" + "_", 52), "API key"),
    (fake("xai" + "-", 80), "API key"),
    (fake("sk_" + "live_", 99), "Stripe"),
    (fake("xox" + "b-1234567890-1234567890123-", 24), "Slack"),
    (fake("https://hooks." + "slack.com/services/T0AB12CD3/B0EF45GH6/", 24), "Slack"),
    (fake("SG" + ".", 22) + fake(".", 43), "SendGrid"),
    (fake("123456789" + ":", 35), "Telegram"),
    (fake("ey" + "J", 33) + fake(".ey" + "J", 900) + fake(".", 43), "JSON Web Token"),
    (fake("Account" + "Key=", 86) + "==", "Azure"),
    (f"{PEM.format('BEGIN')}\n{fake('', 64)}\nAb==\n{PEM.format('END')}", "private key"),
    (f"{PEM.format('BEGIN')}\n{fake('', 64)}\n{fake('', 30)}", "private key"),
]
LABELLED = [
    ("my password is {}", "hunter2"),
    ("My password is {}.", "swordfish"),
    ("User's Gmail password is {} and she hates it", "Tr0ub4dor&3"),
    ("The wifi password for the guest network is {}", "sunflower88"),
    ('The router password is "{}" for now', "open sesame"),
    ("**Password:** {}", "Blue!Kettle"),
    ("Uses {} as her laptop password.", "Biscuit77"),
    ("token={} expires soon", fake("", 700)),
    ("Reach the box as root:{}@10.0.0.4", "Tr0ub4dor"),
    ("Use sshpass -p {} for the NAS", "Abc12345"),
    ("Password: {}", "Summer2024!"),
    ("Password:\n{}", "Summer2024!"),
    ("Changed his password to {} last week", "Maple#2231"),
    ("The admin password was changed to {}", "n3wHorizon"),
    ("Logs in as admin with password {} on the NAS", "qwerty123"),
    ("DB_PASSWORD={} DB_HOST=localhost", "letmein"),
    ("export PGPASSWORD='{}'", "s3cr3t"),
    ('{{"user": "ann", "dbPassword": "{}"}}', "orange"),
    ("Run mysql --password={} -u root", "r00tpw"),
    ("user: ann, pass: {}", "r00tpw99"),
    ("The password is {}", "correct-horse-battery-staple"),
    ("The password is {}", "Pa$$w0rd(1)"),
    ("The password is {}", "$ecret99"),
    ("Her passphrase is {}.", "correct horse battery staple"),
    ("Seed phrase: {}", "ridge lamp oval tent mimic salad cruel index jazz uncle wagon brisk"),
    ("Her bank PIN is {}.", "4821"),
    ("The garage code is {}", "7731#"),
    ("Staging login is admin / {}", "Adm1nPass"),
    ("curl --user ann:{} localhost", "t0psecret"),
    ("Mein Passwort ist {}", "Blume2020"),
    ("我的密码是{}，别忘了", "abc12345"),
    ("The API key for the weather service is {}", fake("", 32, HEX)),
    ("The Heroku API key is {}", UUID),
    ("api_key={}&units=metric", fake("", 24)),
    ("client_secret: {}", fake("", 20)),
    ("Send Authorization: Bearer {}", fake("", 40)),
    ("aws_secret_access_key = {}", fake("", 20) + "/" + fake("", 19)),
    ("The Mistral key is {}", fake("", 32)),
    ("DATADOG_APP_KEY={}", fake("", 40, HEX)),
    ("Staging is at postgres://app:{}@db.internal:5432/app", "s3cret"),
    ("Cache: redis://:{}@cache:6379", "plainword"),
    ("Run mysql -u root -p{} shop", "Kettle77"),
    ("Back up with `mysqldump -h db -uroot -p{} shop`", "swordfish"),
    ("mariadb -p'{}'", "two words"),
    ("curl -s -u ann:{} https://example.com/v1", "swordfish"),
    ("curl -X POST \\\n  -u 'ann:{}' example.com", "Kettle77"),
    ("docker login -u ann -p {} example.com", "Kettle77"),
    ("redis-cli -h cache -a {} ping", "swordfish"),
    ("sqlcmd -S db -U sa -P {}", "Kettle!77"),
    ("smbclient //nas/home -U ann%{}", "Kettle77"),
    ("openssl rsa -in a.pem -passin pass:{}", "swordfish"),
    ("keytool -list -storepass {}", "swordfish"),
    ("echo {} | sudo -S reboot", "Kettle77"),
    ("echo 'ann:{}' | chpasswd", "swordfish"),
    ("CREATE USER ann IDENTIFIED BY '{}';", "swordfish"),
    ("Send Cookie: theme=dark; sid={}", fake("", 24)),
    ("NAS password corrected ({}) and the mount works", "Kettle77"),
    ("The password is not {}", "hunter2"),
    ("The password for the NAS is no longer {}.", "Kettle!Blue"),
    ("The password isn't '{}' any more", "swordfish"),
    ("The password used to be {}", "Kettle77"),
    ("Router password ({}) is on the label", "Kettle77"),
    ("wifi password → {}", "Kettle77"),
    ("Changed the password from {0} to {0}", "Kettle77"),
    ("API key rotated ({})", fake("", 32, HEX)),
    ("Her PIN is not {}", "4821"),
    ("PASSWORD= {}", "Kettle77"),
    ("Posts to https://api.telegram.org/bot{}/sendMessage", fake("123456789" + ":", 35)),
    ("Clone https://{}@example.com/team/repo.git", fake("", 32, HEX)),
    ("https://example.com/a.zip?se=2026&sig={}&sp=r", fake("", 30) + "%3D"),
    ("https://example.com/weather?q=Oslo&appid={}", fake("", 32, HEX)),
    ("Alerts go to https://example.com/hooks/{}", fake("", 26)),
    ("mongodb+srv://ann:{}@cluster.example.com/db", "p@ss/w0rd"),
]
HARMLESS = [
    "The password is in the team vault",
    "The password is stored in 1Password.",
    "User's password manager is Bitwarden",
    "Password: required",
    "Email:ann1990@example.com",
    "密码是保存在保险库里的",
    "The author of Johnny Mnemonic is Gibson.",
    "def login(user: str, password: bytes) -> None",
    "token = b64encode(pair).decode()",
    "token: TextGenerationStreamOutputToken",
    "Uses 1Password as her password manager",
    "First pass: cleanup.",
    "password = user.password",
    "The password is wrong.",
    "The password is case-sensitive.",
    "The password is 12 characters long",
    "Passwords are hashed with argon2id",
    "Passwords are bcrypt-hashed.",
    "Passwords are argon2id hashes",
    "Forgot her password in 2023",
    "Reset the password on 2026-03-01",
    "The password for staging is kept by Omar.",
    "The password is shared between team members.",
    "The password is managed via Okta",
    "Fixed the password reset bug in v2.3.1",
    "Password policy: 14+ characters",
    "The password 'field' must be hidden",
    "Set PASSWORD=$DB_PASSWORD in the job",
    "password = os.environ['DB_PASSWORD']",
    "password: <your password>",
    "password: ********",
    "The password is DB_PASSWORD in the env file",
    "The API key is in ~/.config/app/key.json",
    "OPENAI_API_KEY=sk-...",
    "api_key: your_api_key_here",
    "The API key is OPENAI_API_KEY",
    "The secret is prod/payments/stripe-key",
    "The secret is patience.",
    "Her secret is 2 tablespoons of miso",
    "The token limit is 128000",
    "max_tokens: 4096",
    "The token is valid-for-24h",
    "The tokenizer is cl100k_base",
    "The design token is color-primary-500",
    "Use pwd to print the folder",
    "PWD=/home/ann",
    "Her postal code is 560001",
    "The LED pin is 13",
    "The pass is 2400 metres high",
    "Her boarding pass is LH1234",
    f"Fixed in commit {fake('', 40, HEX)}",
    f"The request id was {UUID}",
    f"The idempotency key is {UUID}",
    f"The cache key is {fake('', 32)}",
    f"Her public key is {fake('', 44)}",
    f"The image digest is sha256:{fake('', 64, HEX)}",
    "The Jira key is PLATFORM-12345",
    "Clone git@example.com:team/repo.git or ssh://git@example.com:22/repo",
    "Dev runs on http://localhost:3000/@vite/client",
    "The format is postgres://user:password@host/db",  # pragma: allowlist secret
    "Use postgres://app:${DB_PASSWORD}@db/app",
    "Uses sk-learn-compatible-estimators-everywhere",
    "The branch is task-1234567890abcdefghijklmnop",
    "The login is at https://example.com/login2",
    "Login: OAuth2/OIDC",
    "VAULT_PASSWORD=",
    "VAULT_PASSWORD=\nVAULT_USER=ann2",
    "VAULT_PASSWORD= VAULT_PORT=8200 make run",
    "Leave VAULT_PASSWORD= empty in development",
    "Set `VAULT_PASSWORD=` in the file `local`",
    'VAULT_PASSWORD="" VAULT_USER="ann"',
    "Server=db;Password=;Database=shop2",
    "password:\nusername2: ann",
    "mysql -u root -p shop2026",
    "mysql -u root -p$DB_PASSWORD shop",
    "mysql -P3306 -p",
    "ssh -p 2222 box && mkdir -p build2",
    "docker run -u 1000:1000 -p 8080:80 app",
    "curl -u user:password example.com",
    "curl -u ann:$TOKEN example.com",
    "docker login --password-stdin example.com",
    "Use --password with care",
    "A URL has a *user*, *password*, *host* and *port*",
    "hashpw(password, bcrypt.gensalt(14))",
    r"Says whether the API key was configured\n5. Ship it",
    "The password is not stored anywhere",
    "The password is not plaintext.",
    "Password corrected (2026-03-01)",
    "Password reset (PR-1234) is done",
    "The password was changed on web01",
    "The password was reset from db02",
    "Password, argon2id and salts",
    "The password is the same as web01",
    "Token refresh fixed (a1b2c3d4e5)",
    "https://example.com/docs/hooks/use-effect-and-other-things",
    "https://example.com/list?key=created_at_descending",
    "PEM files start with " + PEM.format("BEGIN"),
]


@pytest.mark.parametrize(("key", "name"), KEYS)
@pytest.mark.parametrize("frame", ["{}", "Deploys use {}.", "它是{}。", "(`{}`)"])
def test_a_key_is_known_by_its_format_and_masked_whole(key, name, frame):
    text = frame.format(key)
    assert name in reasons(text)["secret"]
    assert mask(text) == frame.format(MASK)


@pytest.mark.parametrize(("frame", "secret"), LABELLED)
def test_a_secret_is_known_by_what_leads_to_it(frame, secret):
    text = frame.format(secret)
    assert secret not in reasons(text)["secret"]
    assert mask(text) == frame.format(MASK)


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_of_secrets_is_left_alone(text):
    assert mask(text) == text


@pytest.mark.parametrize("text", [key for key, _ in KEYS] + [f.format(s) for f, s in LABELLED])
def test_redacted_and_masked_text_holds_no_secret(text):
    assert "[redacted]" in redact(text)
    assert secret_spans(redact(text)) == secret_spans(mask(text)) == []


@pytest.mark.parametrize(
    ("fields", "secret"),
    [
        ({"cookie": "sid=abc123; theme=dark"}, "abc123"),
        ({"headers": {"Authorization": f"Bearer {HEX}"}}, HEX),
        ({"accessToken": HEX}, HEX),
        ({"logins": [{"user": "ann", "db_password": "orange"}]}, "orange"),
        ({"pin": 4821}, "4821"),
        ({"note": "my password is hunter2"}, "hunter2"),
        ({"seen": ["x", KEYS[1][0]]}, KEYS[1][0]),
        ({KEYS[1][0]: True}, KEYS[1][0]),
    ],
)
@pytest.mark.parametrize("holder", ["metadata", "extra"])
def test_a_secret_in_a_field_is_flagged_masked_and_known_to_purge(holder, fields, secret):
    reason = reasons("Deploys run on Fridays", **{holder: fields})["secret"]
    assert "in its field" in reason
    assert secret not in reason + str(masked_fields(fields))
    assert holds_secret(memory("Deploys run on Fridays", **{holder: fields}))


def test_a_secret_in_a_tag_is_flagged():
    assert "GitHub" in reasons("Deploys run on Fridays", tags=["ci", KEYS[1][0]])["secret"]


@pytest.mark.parametrize(
    "fields",
    [
        *({"password": value} for value in ("", None, "$DB_PASSWORD", "ask the team", False)),
        {"token": "ETH", "max_tokens": 4096, "next_page_token": HEX, "auth": "oauth2"},
        {"favourite_cookie": "oat and raisin", "pin": 13, "secret": "no", "key": UUID},
        {"id": UUID, "hash": HEX * 2, "url": "https://example.com/a/long/way/down?page=2"},
    ],
)
def test_a_field_that_only_sounds_secret_is_neither_flagged_nor_masked(fields):
    assert "secret" not in reasons("Deploys run on Fridays", metadata=fields)
    assert MASK not in str(masked_fields(fields))


def test_every_secret_and_every_repeat_of_one_is_masked():
    text = f"İlker's password is hunter2 (type hunter2 twice), and CI has {KEYS[1][0]}"
    assert mask(text) == f"İlker's password is {MASK} (type {MASK} twice), and CI has {MASK}"
    # pragma: allowlist nextline secret
    assert reasons(text)["secret"] == "holds a GitHub token and a password"


@pytest.mark.parametrize(
    "piece",
    [
        *["a", "aB1", "eyJ", "eyJ=", "sk-", "a1.", "://", "://a:", "xoxb-1-", "Ab-", "A_", " "],
        *["password ", "password for ", "password:", "token=a", 'password="', "pwd=a1b2c3 "],
        *["mysql ", "curl -u ", "echo ", "password is not ", "a1b2c3, ", "/hook/", "?key=", ":"],
        *["cookie: a=", "--pass "],
        PEM.format("BEGIN") + " ",
    ],
)
def test_the_longest_memory_is_searched_to_its_end(piece):
    text = piece * (MAX_MEMORY_CHARS // len(piece)) + "\n. My password is hunter2"
    assert mask(text).endswith(f"is {MASK}")


def test_ordinary_text_loads_no_detector_and_no_numpy():
    script = (
        "import sys, memgc_core.display as d, memgc_core.flags.relearned\n"
        f"d.shown('The password is in the vault, see {UUID}')\n"
        "print({'numpy', 'detect_secrets', 'rich', 'textual'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "set()\n"


def test_no_key_is_checked_over_the_network():
    script = (
        "import sys, memgc_core.secrets as s\n"
        "def refuse(event, _):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'):\n"
        "        print(event)\n"
        "        raise OSError\n"
        "sys.addaudithook(refuse)\n"
        "print(len(s.secret_spans(sys.stdin.read())))"
    )
    keys = " , ".join(key for key, _ in KEYS)
    result = subprocess.run(
        [sys.executable, "-c", script], input=keys, capture_output=True, text=True
    )
    assert result.stdout == f"{len(KEYS)}\n"


FILLER = "The kiln is fired on the first of each month.\n" * 40


@pytest.mark.parametrize(
    ("before", "line", "edited", "after"),
    [
        ("", "A line.", "A mended line.", ""),
        ("", "A line.", "The wifi password is Kettle-4417", ""),
        ("", "A line.", "", "The wifi password is Kettle-4417"),
        ("password:\n", "(ask Oona)\n", "", "Kettle-4417\n"),
    ],
)
def test_an_edit_to_a_long_memory_is_masked_as_its_whole_text_is(before, line, edited, after):
    start, end = FILLER + before, after + "\n" + FILLER
    record, span = memory(start + line + end), (len(start), len(start + line))
    for text in (start + edited + end, "pwd=Kettle-4417 " + start + edited + end):
        assert mask_edit(text, record, span) == mask(text)
        assert "Kettle" not in mask_edit(text, record, span)
