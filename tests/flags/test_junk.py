import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgc_core.flags.junk import find_junk, junk_reason
from memgc_core.records import Place
from memgc_core.text.lexicon import load_lexicon
from tests.flags.helpers import evidence, memory, reasons

JUNK = {
    "empty": ["", " \n\t"],
    "no words": ["---", "...", "[]", "{}", "👍", "}, {", "```"],
    "placeholder": ["N/A", "None", "null", "[object Object]", "TODO", "test 123", "(empty)"],
    "heading": [
        "## User Preferences",
        "# Notes\n",
        "**Key facts**",
        "Summary:",
        "### Decisions:",
        "Project notes\n=====",
        "Here are the facts that I extracted from the conversation:",
    ],
    "JSON": [
        '{"facts": []}',
        '```json\n{"facts": []}\n```',
        "```json",
        '{"facts": ["User likes',
        '"name": "search_web",',
        '"event": "NONE"}]}',
        '{"role": "assistant", "content": ""}',
        '{"status": "ok"}',
        '{"memory": null}',
        '], "id": 4}',
    ],
    "refusal": [
        "I could not find anything worth saving",
        "I couldn’t find any relevant information to extract from this conversation.",
        "No new facts to extract.",
        "No relevant information found in the provided text.",
        "There is nothing to remember from this exchange.",
        "Nothing worth saving.",
        "No actionable information for this session, sorry",
        "(no memories found)",
        "The conversation does not contain any personal information worth storing.",
        "The user did not share any personal details.",
        "I'm sorry, but I can't help with that request.",
        "As an AI language model, I do not have personal preferences.",
        "I don't have enough information to extract any facts.",
        "No memorable facts were found in this conversation. Please provide more context.",
        "Unable to extract facts from the input",
        "It looks like the transcript is empty, so I cannot summarize anything.",
        "Nothing to save.",
        "There doesn't appear to be anything worth remembering here.",
        "You haven't included the transcript yet.",
        "This chat holds no durable insights.",
    ],
    "filler": [
        "ok",
        "Thanks!",
        "Okay, got it 👍",
        "Hello! How can I help you today?",
        "You're welcome! Let me know if you need anything else.",
        "Sure! Let me know if there's anything else I can help you with.",
        "assistant: Happy to help!",
        "Good morning!",
        "ugh why does it keep doing that",
        "hang on what happened to the thing??",
        "nope still the same lol",
    ],
    "thanks": [
        "User said hello",
        "The user greeted the assistant and asked how it was doing.",
        "Odile congratulated Ruben on the new flat on 4 May 2025.",
        "On 2025-02-11, Priya offered encouragement to Tomas",
        "Thanked Wen for the tip",
    ],
    "question": [
        "Ivo asks about Mira's weekend",
        "User inquired how the assistant was doing",
        "Sefa asked what happened next",
    ],
    "reaction": [
        "Ivo is grateful for Mira's help with the shelves",
        "User is impressed by the assistant's dedication",
        "Noor values Kofi's advice",
    ],
    "exchange": [
        "User had kind words for the assistant, thanked it and wished it luck.",
        "The user came back. They praised the assistant, which returned the compliment.",
        "User began with a greeting, and got thanks from the assistant.",
    ],
    "not what was said": [
        "User had a conversation about gardening on 9 June 2025",
        "Ines shared a photo of a harbour",
        "Conversations took place on 3 March and 8 April 2024",
    ],
    "nothing in particular": [
        "User emphasized the importance of perseverance",
        "Dario expressed excitement about the future",
        "Lena thinks the song is wonderful",
    ],
    "platitude": [
        "Kindness is essential",
        "Sunsets can be magical",
        "Overcoming setbacks makes us better",
    ],
    "what it is about": ["Loves it", "Tried that thing again", "Many things have happened"],
    "a date": ["3 March 2025", "July 9, 2024, 6:15 pm", "On 2024-11-02"],
    "template": [
        "**Timezone:** [Your timezone]",
        "_(Describe the project here)_",
        "2026-02-03 09:15:00 - Log of updates made.",
        "Lessons will be recorded here as they come up.",
        "{{user_name}}",
        "(To be documented)",
    ],
    "header": [
        "**Session Key**: agent:ops:main",
        "Session ID: 0b1c2d3e-aaaa-4bbb-8ccc-0123456789ab",
        "conversation_id=12345678-0000-4000-8000-00000000beef",
    ],
    "envelope": [
        'Conversation info (untrusted metadata):\n```json\n{"message_id": "88"}\n```',
        'user: Forwarded context (untrusted): {"from": "x"}',
        "[message_id: 4410]",
    ],
    "staged": [
        "Candidate: User: is it up - confidence: 0.40 - evidence: notes/a.md:2-3 - status: staged",
        "Candidate: restart done\n  - confidence: 0.00\n  - recalls: 2\n  - status: staged",
        "Theme: `and` came up often; confidence: 1.00; evidence: log.txt:9-9; recalls: 0",
    ],
    "residue": [
        "HEARTBEAT_OK",
        "NO_REPLY",
        "Heartbeat check completed at 03:00",
        "<think>The user wants me to extract facts",
        '<tool_call>{"name": "search"}</tool_call>',
        "<|im_end|>",
        "</s>",
        "[Tool result: 3 rows]",
        "Error: 429 Too Many Requests",
        'Traceback (most recent call last):\n  File "a.py", line 1',
        "You are a helpful assistant. Extract facts from the conversation.",
        "Memory saved successfully.",
        "Current date is 2026-03-04",
        "System: [2025-08-01 17:02:11 UTC] Gateway restarted",
    ],
}
FACTS = [
    "Vegan",
    "Likes tea",
    "Interested in AI technology",
    "No nuts",
    "O+",
    "42",
    "喜欢喝茶",
    "Is a nurse",
    "No pets.",
    "Nice, France",
    "Hello Kitty is her favourite brand",
    "Thanks her team in every release note",
    "User said yes to the Lisbon offer",
    "## Deploys\nRun make ship",
    "# Never push to main",
    "**Allergic to penicillin**",
    "#1 fan of Arsenal",
    "Timezone: CET",
    'The ESLint config is {"semi": false}',
    '{"semi": false} is the Prettier config',
    '{"name": "Ann", "diet": "vegan"}',
    '{"dark_mode": true}',
    '{"content": "Prefers window seats"}',
    '{"facts": ["User lives in Oslo"]}',
    '"Dune": her favourite book',
    '"Dune": 5',
    "[Deploys](deploys.md) - how to ship",
    "[x] Renew passport",
    "`make test` runs the suite",
    "I could not find my passport",
    "I can't remember anything.",
    "I have nothing.",
    "User has no preferences",
    "User has no memories of her grandfather",
    "No personal data may be stored in logs",
    "No personal data",
    "Nothing bothers him more than lateness",
    "Could not find any information about the 1998 recall",
    "As an AI researcher, I read a lot of papers",
    "Resting heartbeat is 58",
    "Error: 502 means that the proxy is down; restart it",
    "Error: connection refused is fixed by starting Docker",
    "The current time zone is UTC+2",
    "Works as a dental assistant",
    # Orders and lessons.
    "**Archive the ticket**",
    "Thank the customer",
    "Ask before doing anything",
    "Keep it simple",
    "Be kind",
    "Do not make things up",
    "Never save conversation details",
    "Say so if you do not know",
    "Tell me if you are not sure",
    "User asked the assistant to use tabs",
    "User asked the assistant not to apologize",
    "User told the assistant to be direct",
    "User appreciates the assistant's concise answers",
    "User wants the assistant to ask questions first",
    "User agreed with Tomas to use Postgres",
    "Backups are essential",
    "Small changes are better",
    "Big picture first",
    "Chat is disabled",
    "Start with [[reply_to_current]] to quote",
    "Telegram appends `[message_id: 12]` to each turn",
    "No agent memory across messages",
    "(Add more only when asked)",
    "Migrations are tricky",
    "No session data is stored",
    "The installer asks for confirmation",
    "The broker acknowledges each message",
    "Firefox supports WebGPU",
    "Candidate: Ann Lee - score: 8 - status: hired - source: referral",
    "Session IDs expire after an hour",
    "System: Debian 12",
    # Tastes and facts about a person.
    "Values creativity",
    "Shows empathy",
    "Makes plans ahead",
    "User asks many questions",
    "User shares photos via Signal",
    "User agreed to the plan",
    "Joy is her best friend",
    "Loves adventure",
    "Is a kind person",
    "Okay with working evenings",
    "User is interested in Portugal's history",
    "User admires Tolkien's languages",
    "User supports Arsenal",
    "User is proud of her daughter",
    "User is excited about Rust",
    "User expressed a love of sailing",
    "User mentioned living in Ghent",
    "User said that she is a pilot",
    "User is a photographer",
    "User takes photos",
    "User is a curious person",
    "Mira is Ivo's friend",
    "Mira's birthday is 3 May",
    "Leaves on 3 May",
    "I just moved to Peru",
    "I have a place of my own",
    "User feels lonely",
    "yeah i switched to neovim",
    "btw im vegan",
    "Je suis fier de toi",
]


@pytest.mark.parametrize(("why", "text"), [(why, text) for why in JUNK for text in JUNK[why]])
def test_junk_is_flagged_with_its_cause(why, text):
    assert why in reasons(text)["junk"]


@pytest.mark.parametrize("text", FACTS)
def test_a_fact_is_left_alone_however_short_or_odd(text):
    assert "junk" not in reasons(text)


def junk_in(*texts, **fields):
    return list(find_junk(evidence([memory(t, id=str(i), **fields) for i, t in enumerate(texts)])))


def under(*headings):
    return Place(0, path="MEMORY.md", headings=headings)


@given(
    st.lists(st.sampled_from(" ".join(FACTS + JUNK["thanks"]).split() + list("`'?[{")), max_size=6)
)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_run_of_words_is_judged_without_error(words):
    assert len(junk_in(" ".join(words))) <= 1


def test_one_text_is_judged_as_it_is_in_a_store():
    for text in [*FACTS, *(text for texts in JUNK.values() for text in texts)]:
        assert junk_reason(text, load_lexicon()) == reasons(text).get("junk")


@pytest.mark.parametrize(
    "text", ["Will keep Mira posted", "Ivo hopes Mira's play goes well", "Ivo is rooting for Mira"]
)
def test_a_name_that_is_often_thanked_is_the_other_speaker(text):
    courtesies = ["Ivo thanked Mira", "Ivo asked about Mira's day"]
    elsewhere = [memory(t, id=t, scope="other") for t in courtesies]
    assert text in [flag.record.content for flag in junk_in(text, *courtesies)]
    assert "m" not in [flag.id for flag in find_junk(evidence([memory(text), *elsewhere]))]


@pytest.mark.parametrize(
    "text",
    [
        "Ivo is planning a hike with Mira",
        "Ivo married Mira",
        "Ivo met Mira at school",
        "Ivo loves Mira",
        "Ivo works for Mira",
        "Ivo owes Mira money",
        "Ivo is Mira's friend",
        "Ivo told Mira that he is a pilot",
    ],
)
def test_a_fact_about_the_other_speaker_stays(text):
    flags = junk_in(text, "Ivo thanked Mira", "Ivo asked about Mira's day")
    assert [flag.id for flag in flags] == ["1", "2"]


@pytest.mark.parametrize("text", ["3 March 2025", "Has been a big success", "**Staging**", "None"])
def test_a_heading_gives_a_fragment_its_meaning(text):
    assert junk_in(text)
    assert not junk_in(text, place=under("Launch"))


def test_so_does_the_entity_of_an_observation():
    assert not junk_in("Has been a big success", extra={"entityType": "event"})


def test_a_real_message_loses_only_its_wrapping():
    envelope = 'Sender (untrusted metadata):\n```json\n{"id": "7"}\n```\n\nI moved to Graz'
    ranked = "Deploys need a tag [score=0.81 recalls=2 avg=0.60 source=a.md:1-2]"
    traced = "System: [2025-01-02 10:00] Exec finished\n\nI am left-handed"
    flags = junk_in(envelope, ranked, traced)
    assert [flag.replacement for flag in flags] == [
        "I moved to Graz",
        "Deploys need a tag",
        "I am left-handed",
    ]


def test_only_the_junk_of_a_long_memory_is_cut():
    kept = "- Ships on Fridays\n- Uses Postgres 16\n- Pages the on-call engineer first"
    [flag] = junk_in(f"{kept}\n- User thanked the assistant")
    assert flag.replacement == kept


def test_the_header_of_a_session_is_one_decision():
    lines = "**Session Key**: agent:ops:main", "**Source**: webchat"
    first, second = junk_in(*lines, place=under("Session: 2025-04-02 09:15:00 UTC"))
    assert first.group is not None
    assert first.group == second.group
    assert not junk_in(lines[1], place=under("Leads"))
