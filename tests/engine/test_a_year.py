"""An agent writes and recalls for a year, and a default prune runs every night."""

import random
from collections import Counter
from itertools import count

from tests.memories import DAY, NOW, Shelf

LASTING = [
    "Is allergic to sulfa drugs",
    "User has a pacemaker",
    "Takes levothyroxine before breakfast",
    "Her son is called Veikko",
    "Works as a harbour pilot",
    "Never book a flight without asking first",
    "Keeps kosher",
    "Er ist farbenblind",
]
TASTES = ["Prefers window seats", "Likes rye bread", "Enjoys crime novels"]
PAYMENT = "Paid the cleaner 40 euros"
ERRANDS = ["Looked up the weather for {}", "Asked about trains to {}", "Compared hotels in {}"]
TOWNS = ["Oulu", "Tartu", "Riga", "Gdansk", "Bergen", "Ghent", "Porto", "Graz", "Lyon", "Cork"]
USERS = {"stays": 365, "leaves": 100}
"""The last day on which each user talks to the agent."""


def test_a_year_of_nightly_prunes_loses_no_lasting_fact_and_clears_the_rest(tmp_path):
    rng, store, serial = random.Random(7), Shelf(tmp_path, []), count()
    causes = Counter()

    def talk(records, day):
        now = NOW + day * DAY + 3_600_000
        for user in (user for user, last_day in USERS.items() if day <= last_day):
            texts = [rng.choice(ERRANDS).format(rng.choice(TOWNS)), rng.choice(TASTES)]
            texts += LASTING if day == 0 else [PAYMENT] if day % 7 == 0 else []
            for text in texts:
                id = f"m{next(serial)}"
                times = {"createdAt": now, "lastAccessedAt": now, "accessCount": 1}
                records[id] = {"id": id, "content": text, "userId": user, **times}

    for day in range(365):
        store.agent_writes(lambda records, day=day: talk(records, day))
        night = NOW + (day + 0.5) * DAY
        for removal in store.gc(now=night).prune().plan.removals:
            record = removal.record
            causes[removal.kind] += 1
            if removal.kind == "expired":
                last_talk = min(night, NOW + (USERS[record.extra["userId"]] + 1) * DAY)
                assert last_talk - record.last_active_at > 52 * DAY
            else:
                assert record.content in TASTES

    for user in USERS:
        left = Counter(r["content"] for r in store.records().values() if r["userId"] == user)
        assert all(left[text] == 1 for text in LASTING + TASTES)
        assert left[PAYMENT] >= 7
        assert left.total() < 90
    assert causes["expired"] > 350
    assert causes["duplicate"] > 450
