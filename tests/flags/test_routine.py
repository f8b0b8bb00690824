import json
import random

import pytest

from memgc_core import MemGC
from memgc_core.flags.routine.finder import find_routine
from tests.flags.helpers import evidence, find_flags, memory

ROUTINE = {
    "clock": "Heartbeat at 0{n}:30 UTC: queue depth {n}{n}, all fine",
    "counter": "Watchdog #{n} OK",
    "passing": "All 12{n} tests passed in {n}.4s",
    "no failures": "Nightly suite finished: 8{n} passed, 0 failed",
    "no errors": "2026-06-0{n} backup completed, errors: 0",
    "hash": "CI green on commit 9f3c{n}ab",
    "month": "Checked the inbox on June {n} at {n}pm, nothing new",
    "reading": "Disk at 4{n}%",
    "several lines": "Health check 0{n}:00\napi: ok\nqueue: ok\nlatency: {n}1ms\nworkers: 4",
}
NOT_ROUTINE = {
    "payments": "Checked out and paid $1{n} at 12:0{n}",
    "doses": "Status at 0{n}:00: took {n}0mg, all fine",
    "readings": "Blood pressure check at 0{n}:00 was 12{n}/80, normal",
    "services": "Worker {n} is healthy on port 800{n}",
    "hosts": "Heartbeat from web-{n} OK at 09:0{n}",
    "tickets": "Verified issue #4{n} at 10:0{n}, passed",
    "versions": "Build v1.{n}.0 passed",
    "marks": "Chemistry test on 2026-06-0{n}: 7{n}%",
    "schedule": "The backup runs at 0{n}:00",
    "orders": "Run the health check at 0{n}:00",
    "events": "Met Odile at 1{n}:00",
    "a person": "User passed a swimming test on June {n}",
    "failures": "Backup failed at 0{n}:00",
}


def log(texts):
    """Memories that were written a day apart, in this order."""
    return [memory(text, len(texts) - n, id=f"m{n:02}") for n, text in enumerate(texts)]


def flagged(records):
    return sorted(flag.id for flag in find_routine(evidence(records)))


def lines(template, count=5):
    return [template.format(n=n) for n in range(1, count + 1)]


def routine_in(path):
    return [flag for flag in MemGC.open(path).scan().flags if flag.kind == "routine"]


@pytest.mark.parametrize("template", ROUTINE.values(), ids=ROUTINE)
def test_one_decision_keeps_the_latest(template):
    flags = list(find_routine(evidence(log(lines(template)))))
    assert sorted(flag.id for flag in flags) == ["m00", "m01", "m02", "m03"]
    assert {flag.witness.id for flag in flags} == {"m04"}
    assert len({flag.group for flag in flags}) == 1
    assert all(flag.removes for flag in flags)


@pytest.mark.parametrize("template", NOT_ROUTINE.values(), ids=NOT_ROUTINE)
def test_distinct_facts_are_left_alone(template):
    assert flagged(log(lines(template))) == []


@pytest.mark.parametrize(
    ("template", "odd"),
    [
        ("Suite at 0{n}:00: 40 passed, 0 failed", "Suite at 09:00: 38 passed, 2 failed"),
        ("Tests at 0{n}:00: 4{n}/4{n} passed", "Tests at 09:00: 39/40 passed"),
        ("Ping at 0{n}:00 returned 200", "Ping at 09:00 returned 503"),
        ("Inbox at 0{n}:00: 0 waiting", "Inbox at 09:00: 7 waiting"),
        ("Heartbeat 0{n}:00 OK", "Heartbeat 09:00 not OK"),
        ("Heartbeat 0{n}:00 OK", "Heartbeat 09:00 no errors but the relay is down"),
    ],
)
def test_news_among_routine_stays(template, odd):
    texts = lines(template)
    assert flagged(log([*texts[:2], odd, *texts[2:]])) == ["m00", "m01", "m03", "m04"]


def test_two_runs_are_no_routine_and_scopes_do_not_add_up():
    texts = lines(ROUTINE["counter"], 4)
    assert flagged([memory(t, id=t, scope=str(n % 2)) for n, t in enumerate(texts)]) == []


def test_the_latest_is_told_by_its_words_in_any_order():
    stamps = [
        "2026-06-09 11:00 pm",
        "2026-06-10 9:15 am",
        "2026-06-10 1:05 pm",
        "2026-06-10 12:30 pm",
    ]
    records = [memory(f"{stamp} heartbeat ok", None, id=stamp) for stamp in stamps]
    for seed in range(4):
        random.Random(seed).shuffle(records)
        assert {f.witness.id for f in find_routine(evidence(records))} == {"2026-06-10 1:05 pm"}


def test_with_no_time_the_highest_count_is_the_latest():
    records = [memory(f"Watchdog #{n} OK", None, id=str(n)) for n in (10, 8, 9)]
    assert flagged(records) == ["8", "9"]


def test_passed_checks_in_other_words():
    texts = [
        "Checked the mailbox, nothing new",
        "Checked the shed: the roof leaks",
        "Mailbox check: no new letters",
        "Checked again, all quiet",
    ]
    assert flagged(log(texts)) == ["m00", "m02"]


def test_reports_that_open_alike_go_unless_they_say_much_that_is_new():
    frame = (
        "Cycle {} complete. Pulled the main branch, rebuilt the {} "
        "and synced the notes to the shared drive for review."
    )
    texts = [frame.format(n, thing) for n, thing in enumerate(["docs", "site", "index", "cache"])]
    news = (
        "Cycle 9 complete. Odile wants quarterly figures split by harbour, with ferries, tugs and "
        "barges counted apart and winter crossings shown in grey."
    )
    assert flagged(log([*texts[:2], news, *texts[2:]])) == ["m00", "m01", "m03"]


def test_log_sections_go_across_daily_files_and_undo_brings_them_back(tmp_path):
    (tmp_path / "MEMORY.md").write_text("- Odile owns the ferry timetable.\n")
    (tmp_path / "memory").mkdir()
    days = {
        "01": "- Mail: nothing new\n- Calendar has 2 meetings\n",
        "02": "- No new mail\n- Calendar has 1 meeting\n- Odile moves to Brest in spring\n",
        "03": "- Mail relay is down\n- Calendar has 4 meetings\n",
        "04": "- Mail: nothing new\n- Calendar has 3 meetings\n",
    }
    before = {
        tmp_path / f"memory/2026-06-{day}.md": f"# Notes\n\n## Heartbeat 09:{day}\n\n{body}"
        for day, body in days.items()
    }
    for path, text in before.items():
        path.write_text(text)
    gc = MemGC.open(tmp_path)
    review = gc.review()
    flags = [flag for flag in review.report.flags if flag.kind == "routine"]
    assert {flag.group.title for flag in flags} == {'Routine like "Heartbeat 09:04"'}
    review.approve(flags)
    review.commit()
    left = [line for path in before for line in path.read_text().split("\n") if line[:1] == "-"]
    assert left == [
        "- Odile moves to Brest in spring",
        "- Mail relay is down",
        "- Mail: nothing new",
        "- Calendar has 3 meetings",
    ]
    gc.undo()
    assert {path: path.read_text() for path in before} == before


@pytest.mark.parametrize(
    "frame",
    [
        "## Changelog\n" + "- 2026-06-0{n}: build passed\n" * 5,
        "## Audit log\n" + "- 2026-06-0{n} 10:00 sync passed\n" * 5,
        "## Rollout\n" + "{n}. Sync passed for {n}0% of traffic\n" * 5,
        "| Day | Check |\n|---|---|\n" + "| 2026-06-0{n} | heartbeat ok |\n" * 5,
    ],
)
def test_changelogs_steps_and_tables_stay(tmp_path, frame):
    path = tmp_path / "MEMORY.md"
    path.write_text("".join(x.format(n=n) + "\n" for n, x in enumerate(frame.splitlines())))
    assert routine_in(path) == []


def test_routine_lines_are_cut_out_of_a_long_memory(tmp_path):
    beats = [f"- 2026-06-{day:02} 08:00 heartbeat ok, queue depth {day}\n" for day in range(1, 31)]
    story = "The relay sits in the boathouse. " * 10 + "\n\n"
    text = story + "".join([*beats[:9], "- Swapped the aerial\n", *beats[9:]])
    path = tmp_path / "memories.json"
    path.write_text(json.dumps([{"id": "relay", "content": text}]))
    review = MemGC.open(path).review()
    review.approve(flag for flag in review.report.flags if flag.kind == "routine")
    review.commit()
    kept = story + "- Swapped the aerial\n" + beats[-1].strip()
    assert json.loads(path.read_text())[0]["content"] == kept


def test_routine_is_not_reported_again_as_clashes_or_look_alikes(tmp_path):
    frame = "The disk usage of the main archive machine in the cellar is {}%"
    rows = [
        {"id": f"m{n}", "content": frame.format(40 + n), "created_at": f"2026-06-{n:02}"}
        for n in range(1, 9)
    ]
    path = tmp_path / "memories.json"
    path.write_text(json.dumps(rows))
    report = MemGC.open(path).scan()
    assert [flag.kind for flag in report.flags] == ["routine"] * 7
    assert (report.contradictions, report.duplicates) == ([], [])


def test_routine_is_not_reported_again_as_outdated():
    texts = [f"Tomorrow's backup check at 06:1{n} is ready" for n in range(4)]
    records = [memory(text, 120, id=text) for text in texts]
    assert [flag.kind for flag in find_flags(evidence(records[:1]))] == ["outdated"]
    assert [flag.kind for flag in find_flags(evidence(records))] == ["routine"] * 3


def test_a_timed_form_is_a_log_whatever_its_asides(tmp_path):
    (tmp_path / "memory").mkdir()
    (tmp_path / "MEMORY.md").write_text("- Runs a bakery\n")
    for day, (aside, news) in enumerate([("", "rye"), ("(late)", "spelt"), ("(auto)", "oat")], 1):
        (tmp_path / f"memory/2026-06-0{day}.md").write_text(
            f"## Shop window 0{day}:15 {aside}\n\n- Outcome: posted the {news} photo\n"
            f"- The miller has run out of {news} until autumn\n"
        )
    texts = sorted(flag.record.content for flag in routine_in(tmp_path))
    assert texts == ["Outcome: posted the rye photo", "Outcome: posted the spelt photo"]


def test_short_timed_reports_in_varying_words():
    endings = ["pushed", "and pushed", "again, pushed", "once more and pushed", "then pushed"]
    texts = [f"0{n}:10 Mirror sync: pages updated {end}" for n, end in enumerate(endings)]
    assert flagged(log(texts)) == ["m00", "m01", "m02", "m03"]
