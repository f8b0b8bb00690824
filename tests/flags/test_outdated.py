import pytest

from memgc_core.times import DAY_MS
from tests.flags.helpers import NOW, evidence, find_flags, memory, reasons

# Written 120 days before NOW, on Monday 2 March 2026.
OVER = [
    ("Sees the dentist tomorrow", "2026-03-03"),
    ("Tomorrow Ann flies to Oslo", "2026-03-03"),
    ("Booked a table for the day after tomorrow", "2026-03-04"),
    ("Is cooking risotto tonight", "2026-03-02"),
    ("Has a job interview today at 3pm", "2026-03-02"),
    ("Is working from home this week", "2026-03-08"),
    ("User is in Berlin this week", "2026-03-08"),
    ("Plans to hike this weekend", "2026-03-08"),
    ("Her driving test is next week", "2026-03-15"),
    ("Moving house next month", "2026-04-30"),
    ("The exam is this Thursday", "2026-03-05"),
    ("The demo is next Friday", "2026-03-13"),
    ("The report is due Friday", "2026-03-06"),
    ("Has a vet appointment on Monday", "2026-03-09"),
    ("Needs to send the invoice by the end of the month", "2026-03-31"),
    ("Will get the results in two weeks", "2026-03-16"),
    ("The wedding is in 3 weeks", "2026-03-23"),
    ("Flies to Lima in 10 days", "2026-03-12"),
    ("The grant deadline is 2026-04-15", "2026-04-15"),
    ("Deadline: March 20, 2026", "2026-03-20"),
    ("The proposal must be submitted by 20 March 2026", "2026-03-20"),
    ("The tax return is due on April 15th", "2026-04-15"),
    ("The report deadline is extended to Friday, March 13", "2026-03-13"),
    ("The bid is due 2026-02-20", "2026-02-20"),
    ("Said that she will reply by March 9", "2026-03-09"),
    ("Merge freeze until 4/5/2026", "2026-05-04"),
    ("The launch is planned for Q1 2026", "2026-03-31"),
    ("The lease expires in May 2026", "2026-05-31"),
    ("Must renew her passport before March 30, 2026", "2026-03-30"),
    ("Doctor's appointment March 12 at 4pm", "2026-03-12"),
    ("Has a cold today", "2026-03-02"),
    ("Out of office until March 9", "2026-03-09"),
    ("Met the vendor. Will sign tomorrow.", "2026-03-03"),
    ("Currently debugging the flaky login test", "2026-03-02"),
    ("User is currently working on the checkout bug", "2026-03-02"),
    ("Is waiting for a code review right now", "2026-03-02"),
    ("The staging server is currently down", "2026-03-02"),
]
STILL_GOOD = [
    "The grant deadline is 2026-09-15",
    "Will retire next year",
    "Is going to Peru this summer",
    "The wedding is on August 8",
    "Will run a marathon in January",
    "The wedding is on February 20",
    "Sessions expire in 30 days",
    "Invoices are due in 30 days",
    "On March 1, 2026, the user says that she plans to learn Spanish",
    "Decided on 2026-02-10 that we will use Postgres",
    "Notes from the call on 2026-02-10: Ann prefers email",
    "The draft is due tomorrow and the final on 1 December 2026",
    "Her birthday is March 14",
    "His birthday is tomorrow",
    "Turns 40 next week",
    "Their anniversary is next week",
    "Was born on 4 March 2001",
    "Rent is due on March 5 every year",
    "The team meeting is on Mondays",
    "The weekly review is on Friday",
    "Plays tennis on Saturday",
    "Went to the dentist today",
    "Ran 5k this morning",
    "Got engaged this weekend",
    "Graduated on 12 June 2020",
    "The deadline was March 20, 2026",
    "Submitted the paper before the deadline of 2026-03-01",
    "The release shipped on 2026-02-11",
    "Said in 2019 that he would quit the next week",
    "Built the shed in two weeks",
    "Can read a novel in a day",
    "Has a habit of finishing a novel in two days",
    "Invoices are paid in 30 days",
    "Refunds will arrive in 5 days of a request",
    "Has been leading the team since March 2021",
    "All services must use TLS starting 2026-04-01",
    "2026-02-10: we will use Postgres for billing",
    "Decision (2026-02-10): releases need to be signed",
    "Must pin the API version 2024-06-20",
    "Loves the film Edge of Tomorrow",
    "Tomorrow Never Dies is his favourite film",
    'Her favourite song is "tomorrow"',
    "Is reading USA Today",
    "Works for a better tomorrow",
    "Likes to plan tomorrow's tasks before bed every night",
    "Believes that children are the leaders of tomorrow",
    "COBOL is still used today",
    "Is meeting May for lunch",
    "Currently lives in Lisbon",
    "Is currently working as a nurse",
    "Is currently learning German",
    "Currently works in software testing",
    "Is currently a visiting professor",
    "The deadline is 31 February 2026",
]


@pytest.mark.parametrize(("text", "day"), OVER)
def test_a_time_that_is_over_is_flagged_with_its_date(text, day):
    assert day in reasons(text, 120)["outdated"]


@pytest.mark.parametrize("text", STILL_GOOD)
def test_the_future_the_recurring_and_the_past_told_as_past_are_left_alone(text):
    assert reasons(text, 120) == {}


@pytest.mark.parametrize(
    ("text", "first_flagged_at"), [("Sees the dentist tomorrow", 8), ("Currently debugging CI", 28)]
)
def test_a_note_is_believed_for_a_while(text, first_flagged_at):
    assert reasons(text, first_flagged_at - 1) == {}
    assert "outdated" in reasons(text, first_flagged_at)


def test_a_full_date_is_over_once_it_is_over_everywhere():
    assert reasons("The bid is due 2026-06-29", 30) == {}
    assert reasons("The bid is due 2026-06-28", 30) == {"outdated": "2026-06-28 was 2 days ago"}


def test_a_rewritten_text_is_read_from_the_day_of_the_rewrite():
    assert reasons("Flies tomorrow", 100, updated_at=NOW - DAY_MS) == {}
    assert reasons("Flies tomorrow", 100, updated_at=NOW - 20 * DAY_MS) == {
        "outdated": '"tomorrow" meant 2026-06-11, 19 days ago'
    }


def test_without_a_time_of_writing_only_a_full_date_counts():
    assert reasons("Flies tomorrow", None) == {}
    assert "outdated" in reasons("The bid is due 1 May 2026", None)


def test_one_stale_sentence_does_not_flag_a_document():
    assert reasons("Flies tomorrow. " + "The build uses make. " * 60, 120) == {}


def test_a_reason_never_quotes_a_date_that_is_a_password():
    assert list(reasons('Must note that the password is "2026-01-05"', 120)) == ["secret"]


def replacement(text):
    (flag,) = find_flags(evidence([memory(text, 120)]))
    return flag.replacement


@pytest.mark.parametrize(
    ("text", "dated"),
    [
        ("Sees the dentist tomorrow", "Sees the dentist on 2026-03-03"),
        ("Tomorrow Ann flies to Oslo", "On 2026-03-03 Ann flies to Oslo"),
        ("Booked a table for the day after tomorrow", "Booked a table for 2026-03-04"),
        ("Is cooking risotto tonight", "Is cooking risotto on the night of 2026-03-02"),
        ("Is in Berlin this week", "Is in Berlin in the week ending 2026-03-08"),
        ("Moving house next month", "Moving house in April 2026"),
        ("Has a vet appointment on Monday", "Has a vet appointment on 2026-03-09"),
        ("Must pay by the end of the month", "Must pay by 2026-03-31"),
        ("Flies to Lima in 10 days", "Flies to Lima around 2026-03-12"),
        ("Out of office until March 9", "Out of office until 2026-03-09"),
        ("Flies tomorrow; will land on Friday", "Flies on 2026-03-03; will land on 2026-03-06"),
    ],
)
def test_the_text_is_offered_with_its_date_made_absolute(text, dated):
    assert replacement(text) == f"{dated} (as of 2026-03-02)"


@pytest.mark.parametrize(
    "text", ["The demo is next Friday", "Will call in a few days", "The server is currently down"]
)
def test_a_time_with_no_one_day_keeps_its_words_and_gains_the_day_of_writing(text):
    assert replacement(f"{text}.") == f"{text} (as of 2026-03-02)."


@pytest.mark.parametrize("text", [text for text, _ in OVER])
def test_a_replacement_is_not_flagged_in_its_turn(text):
    dated = replacement(text)
    assert reasons(dated, 120) == {} if dated else "2026" in text


@pytest.mark.parametrize(
    "text",
    [
        "As of 2026-03-02, the staging server is currently down",
        "2026-03-02: will ship the patch tomorrow",
        "On March 2, 2026, Ines said that she is moving next month",
        "Omar is hopeful as he is building his career on March 2, 2026",
        "The dashboard is showing today's sales",
        "The Today tab is missing its badge",
        "The report command is ignoring --today",
        "Today: the app is using one database",
    ],
)
def test_a_dated_statement_and_a_label_are_left_alone(text):
    assert "outdated" not in reasons(text, 120)
