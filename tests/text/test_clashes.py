"""Which pairs are contradictions, and of what kind."""

import pytest

from memgc_core.text.compare.gist import Sentence
from memgc_core.text.compare.rules import RULES, Pair, first_clash
from memgc_core.text.lexicon import load_lexicon
from tests.text.helpers import conflicts_in, pairs

CLASHES = pairs("""
    antonym | The choir is open to beginners | The choir is closed to beginners
    antonym | Dark mode is enabled on the dashboard | Dark mode is disabled on the dashboard
    antonym | User likes spicy food | User can't stand spicy food
    antonym | The repo is public | The repository is private
    antonym | User prefers short answers | User prefers long, detailed answers
    antonym | Remote work is allowed on Fridays | Remote work is forbidden on Fridays
    antonym | The handwriting is legible | The handwriting is illegible
    number | Reset links expire after one hour | Reset links expire after 24 hours
    negation | Tobiah eats pork | Tobiah doesn't eat pork or shellfish
    date | Gets up at 7am | Gets up at 9:15
    value | Based in Lyon | Lives in Nantes
    number | POOL_SIZE=4 | POOL_SIZE=16
    role | Ivo coaches Lena | Ivo is coached by Lena
    change | The intake worker ingests scans | The intake worker no longer ingests scans
    change | User plays in a jazz band | User quit the jazz band
    change | User is vegetarian | User is no longer vegetarian
    change | The team uses Jira for tickets | The team switched from Jira to Linear
    change | Aurelio works at Bexley Freight | Aurelio left Bexley Freight in March
    change | User subscribes to Netflix | User cancelled their Netflix subscription
    change | We deploy to Heroku | We migrated from Heroku to Fly.io
    change | Pavel owns a blue tandem | Pavel sold the blue tandem
    date | User's birthday is on 4 May | User's birthday is June 9th
    date | Orsolya was born in 1984 | Orsolya was born in 1987
    date | Bins are collected on Mondays | Bins are collected on Wednesdays
    date | Our flight to Oslo departs on March 3 | Our flight to Oslo leaves on March 5
    date | The Orley tender closes on 8 April 2032 | The Orley tender closes on 9 April 2032
    negation | Guests can bring dogs to the studio | Guests cannot bring dogs to the studio
    negation | User has a driving licence | User doesn't have a driving licence
    negation | Rosalind smokes | Rosalind has never smoked
    negation | The rental includes breakfast | Breakfast is not included in the rental
    negation | I speak German | I don't speak any German
    negation | Has a pension plan | Has no pension plan
    negation | User wants weekly progress emails | User doesn't want progress emails
    negation | Gwen goes to the gym daily | Gwen doesn't go to the gym anymore
    negation | 周一要备份数据 | 周一不要备份数据
    negation | I don't have pets | My cat sleeps all day
    negation | Avoid semicolons | Use semicolons
    number | The kiln fires at 1200 degrees | The kiln fires at 1050 degrees
    number | User is 34 | User is 36 years old
    number | The team has 8 engineers | There are 11 engineers on the team
    number | My commute takes 25 minutes | My commute is 50 minutes long
    number | Shoe size is 42 | Wears size 44 shoes
    number | Takes 20 mg of atorvastatin daily | Takes 40 mg of atorvastatin daily
    number | Keep line length under 80 characters | Keep line length under 120 characters
    number | Max upload size is 10 MB | Uploads are capped at 25 MB
    number | The service listens on port 8080 | The service listens on port 9090
    number | User earns $85,000 a year | User's annual salary is $92,000
    number | Indent with 2 spaces | Indent with 4 spaces
    number | The meeting is in Room 4 | The meeting is in Room 9
    number | The Wren proxy runs on Deno 2.4 | The Wren proxy runs on Deno 2.7
    role | Ana mentors Bo | Bo mentors Ana
    role | Tilda is older than Rufus | Rufus is older than Tilda
    role | User prefers tea over coffee | User prefers coffee over tea
    role | Kit is Jo's manager | Jo is Kit's manager
    value | Hal is married | Hal is single
    value | User drives a Honda Civic | User drives a Subaru Outback
    value | User's timezone is Europe/Berlin | User's timezone is America/Chicago
    value | My blood type is O negative | My blood type is AB positive
    value | Yevgenia is from Odesa | Yevgenia is from Minsk
    value | The user's name is Tom | The user's name is Ravi
    value | Respond in Spanish | Always respond in French
    value | The frontend is built with React | The frontend is built with Svelte
    value | Use tabs for indentation | Use spaces for indentation
    value | The default branch is main | The default branch is trunk
    value | Nadia reports to Colm | Nadia's manager is Priya
    value | User's dog is named Biscuit | User's dog is called Waffle
    value | Lives in Porto | Is based in Vienna
    value | Logs are stored in CloudWatch | Logs are stored in Datadog
    value | User's car is red | User's car is blue
    value | Perpetua is a nurse | Perpetua works as an architect
    value | User lives in Leeds | User has relocated to Bristol
    value | Ada Quill died in the city of Turin. | Ada Quill died in the city of Bonn.
    value | Ada Quill is married to Ben Oak. | Ada Quill is married to Charles II of Spain.
    value | Zed Corp was founded by Ben Oak. | Zed Corp was founded by Mary, Queen of Scots.
    value | Zed OS 9 was developed by Apple Inc.. | Zed OS 9 was developed by Microsoft.
    value | The head coach of Bonn F.C. is Ben Oak. | The head coach of Bonn F.C. is Ada Quill.
    value | Ada Quill worked in the city of Bonn. | Ada Quill worked in the city of Lima.
    value | The Governor of Ohio is Ben Oak. | The Governor of Ohio is Ada Quill.
    value | rugby union was founded by Ben Oak. | rugby union was founded by Ada Quill.
    value | iPod was developed by Apple Inc.. | iPod was developed by Sony.
    value | Paris is the capital of France | Lyon is the capital of France
    value | The Long Road stars in the genre of comedy | The Long Road stars in the genre of drama
    value | Sunil works at Maple Optics | Sunil now works at Harbor Glass
    value | Runa's favourite tree is rowan | Runa's favourite tree is larch
    value | Use Heron for uptime checks | Use Egret for uptime checks
    value | Ivo lives in Graz | Ivo's home is in Turku
    value | The choir's accompanist is Ivo | The choir's accompanist is Lena
    date | Reports are generated weekly | Reports are generated monthly
    negation | Ivo is vegan | Ivo eats bacon on Sundays
    number | The queue has 9 workers | The worker queue size is 4
    role | Ivo supervises Lena | Ivo is supervised by Lena
    antonym | Ivo passed the exam on 3 May | Ivo failed the exam on 3 May
    value | Ivo's bike is a Trek | Ivo's bike is a Giant
    value | The curator of the Glass Wing is Ana Roe | The curator of the Glass Wing is Bo Lund
    value | Kiln: Rohde | Kiln: Nabertherm
    role | The cache depends on the index | The index depends on the cache
    negation | Has no siblings | My sister keeps bees
    negation | Ivo does not own a car | Ivo's car is blue
    negation | Lena is teetotal | Lena drinks wine
    negation | I am vegetarian | I love bacon
    change | Uses Trello for chores | Switched from Trello to Todoist
    change | Ivo lives in Graz | Ivo moved from Graz to Turku
    change | Bake with butter | Bake with oil instead of butter
""")

COMPATIBLE = pairs("""
    1. Mix the clay | 2. Mix the clay
    Notes for 3 May 2031 | Notes for 4 May 2031
    The gateway returns 404 | The gateway listens on port 8080
    Ivo has 3 children | Ivo's children are 7
    I have an aunt | My aunt is retired
    I have no dog | My dog is dead
    Ivo has a key | Ivo left the key on the table
    Ivo owns a canoe | Ivo sold a canoe
    Ivo has no boat | Ivo wants to have a boat
    Ivo has no pets | Ivo sleeps like a cat
    I don't like mornings | I like coffee in the mornings
    I work at a diner | I work at a restaurant
    Ivo's manager is Katherine | Ivo's manager is Katharine
    Ivo works at Zed | Ivo works at Orla as well
    The map's scale is 1:1000 | The map's scale is 1:1,000
    2031-03-05: Fired 4 pots | 2031-03-05: Fired 6 pots
    Round 3 Results | Round 4 Results
    Ivo has sold tools made in Graz | Ivo has sold tools made in Turku
    Sketch: notes/jug.md | Sketch: notes/bowl.md
    Glazing: Blue Bowls | Glazing: Tall Jugs
    I do not like heights | I like my job
    The printer works with Linux | The printer works with Windows
    The player is available on iOS | The player is available on Android
    Guests can enable captions | Guests can disable captions
    The desk costs $9 per day | The desk costs $150 per month
    Trains 3 days a week | Trains 6 hours a week
    Uptime is 98% | Uptime should be 99%
    The tool was originally written in Perl | The tool is written in Rust
    Lena's anniversary is 3 July | Anniversary is 9 March
    The course starts on 3 May | The course ends on 9 June
    Triage new bug reports within 2 hours | Fix new bug reports within 48 hours
    The tool can save charts as PDF | The tool can save charts as HTML
    User visited Rome | User visited Oslo
    User likes red wine | User likes white wine
    User has a red bike | User has a blue bike
    User speaks French | User speaks German
    User uses Python | User uses Rust
    Ticket 412 is closed | Ticket 413 is open
    User ran 5 km on Monday | User ran 8 km on Thursday
    User lived in Lyon | User lives in Nantes
    User plans to move to Bern | User lives in Graz
    User goes climbing on Tuesdays | User goes climbing on Fridays
    User has a meeting at 3 pm | User has a meeting at 5 pm
    The SDK supports Python 3.11 | The SDK supports Python 3.12
    User has a 4 year old son | User has a 9 year old son
    User has an older sister | User has a younger sister
    User doesn't like cats | User's sister likes cats
    User does not drink | User drinks water all day
    User has no dog | User has a dog allergy
    User doesn't eat meat on Fridays | User eats meat
    Staging runs on Postgres | Production runs on MySQL
    Use Jest for unit tests | Use Playwright for browser tests
    User's friend is Tom | User's friend is Ravi
    My manager is kind | My manager is Priya
    My job is stressful | My job is remote
    User sold a painting | User has a painting
    User is not always on time | User is on time
    Ann likes Bo | Bo likes Ann
    User lives in Texas | User lives in Austin
    User lives in a flat | User lives in Leeds
    User works at a hospital | User is a nurse
    Send alerts to Slack | Send invoices to email
    The cache TTL is 60 seconds in staging | The cache TTL is 600 seconds in production
    User wakes at 6 am | User wakes at 9 am on weekends
    User weighed 80 kg in 2020 | User weighs 72 kg
    User takes the train to work | User takes the bus to the gym
    Deploy the API with Helm | Deploy the site with Netlify
    User paid $40 for lunch | User paid $25 for lunch
    Meet with Alice | Meet with Bob
    User is learning Spanish | User is learning Japanese
    Order 55 shipped on 3 May | Order 56 shipped on 9 May
    User loves dogs | User hates small dogs
    The office is open on weekdays | The office is closed on weekends
    User is happy with the laptop | User is unhappy with the phone
    User is a mother | User is a teacher
    The user's son is 5 | The user's daughter is 8
    User is interested in Python | User is interested in Rust
    User is good at chess | User is bad at poker
    User studies in the morning | User studies in the evening
    Write tests in Python | Write docs in Markdown
    User drives a truck at work | User drives a Mini
    User is fluent in French | User is fluent in German
    User travels by train | User travels by bus
    User commutes 3 days a week | User commutes 40 minutes each way
    Check the logs in Grafana | Check the logs in Kibana if Grafana is down
    On 2027-01-04 the Pike queue held 90 jobs | On 2027-01-11 the Pike queue held 55 jobs
    Ivo has written drivers in C++ | Ivo has written drivers in C#
    Lena Ost is the chair of the Birch club | Karl Rye is the treasurer of the Birch club
    Always squash your commits before a merge | Never rewrite commits that are published
    The soup is not bad | The soup is good
    Ivo's eyes are blue | Ivo's hair is brown
    The shelf height is 2 m | The shelf length is 3 m
    Trip to Rome. The budget is $300 | Trip to Oslo. The budget is $500
    Ivo is vegan | Ivo drinks oat milk
    Ivo is vegan | Ivo's dog eats chicken
    I am a vegan chef | I eat bacon
    I am divorced | I miss my ex-husband
    I am a janitor | I am a hard worker
    I am a teacher | I am a photographer
    I work at a bakery | I work at a small company
    I am from Chile | I left Chile as a child
    I am in third grade | I am in grade 3
    Ivo's wife is Lena | Ivo's wife is Welsh
    Ivo reports to Lena | Ivo is managed by Lena
    Ivo works at Zed Labs | Ivo resigned from the Zed Labs party committee
    The queue is backed by Redis | The queue is monitored with Grafana
    The site is tested on Chrome | The site is tested on Firefox
    The loan is for $9,000 | The loan repayment is $300
    The fee is $19.00 | The fee is $19
    The grant is $1.5 million | The grant is $1,500,000
    PRs need one approval | PRs that touch billing need two approvals
    The order API supports paging | Sorting isn't available in the order API
    The game is written in C | The game's level editor is written in Python
    Is Ivo vegan? | Ivo is not vegan
    Ivo ran 5 km today | Ivo ran 9 km today
""")


@pytest.mark.parametrize(("kind", "older", "newer"), CLASHES)
def test_a_contradiction_is_found_with_its_kind(kind, older, newer):
    assert [(c.older, c.newer, c.kind) for c in conflicts_in([older, newer])] == [(0, 1, kind)]


@pytest.mark.parametrize(("a", "b"), COMPATIBLE)
def test_facts_that_can_both_hold_are_left_alone(a, b):
    assert conflicts_in([a, b]) == conflicts_in([b, a]) == []


@pytest.mark.parametrize(
    ("older", "newer", "words"),
    [
        ("Ivo eats fish", "Ivo never eats fish", ['"never eats fish"']),
        ("The wiki is public", "The wiki is private", ['"public"', '"private"']),
        ("The fee is 20 euros", "The fee is 35 euros", ['"20 euros"', '"35 euros"']),
        ("Ivo lives in Graz", "Ivo lives in San Jose", ['"Graz"', '"San Jose"']),
        ("Ivo owns a canoe", "Ivo sold the canoe", ['"sold"', '"canoe"']),
        ("Ivo manages Lena", "Lena manages Ivo", ['"Ivo"', '"Lena"']),
    ],
)
def test_the_reason_names_the_words_that_clash(older, newer, words):
    (conflict,) = conflicts_in([older, newer])
    assert all(word in conflict.reason for word in words)


def test_a_plain_denial_ranks_above_an_inferred_one():
    (plain,) = conflicts_in(["I have a cat", "I do not have a cat"])
    (inferred,) = conflicts_in(["My cat sleeps all day", "I have no pets"])
    assert 1 > plain.confidence > inferred.confidence > 0


def test_a_clause_clashes_inside_a_longer_memory():
    older = "Ivo keeps bees. Ivo lives in Graz, but he travels a lot."
    assert [c.kind for c in conflicts_in([older, "The roof leaks. Ivo lives in Turku."])] == [
        "value"
    ]


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_has_three_examples(rule):
    lexicon = load_lexicon()

    def applies(older, newer):
        mine, theirs = (Sentence(text.split(), lexicon).gists for text in (older, newer))
        return any(rule(Pair(a, b, lexicon)) for a in mine for b in theirs)

    assert sum(applies(older, newer) for _, older, newer in CLASHES) >= 3


def test_no_rule_is_skipped_for_a_pair_that_it_fits():
    lexicon = load_lexicon()
    endings = ["", " again", " with Oona", " in the old blue barn"]
    for _, *texts in CLASHES:
        mine, theirs = (
            [gist for end in endings for gist in Sentence((text + end).split(), lexicon).gists]
            for text in texts
        )
        for pair in (Pair(a, b, lexicon) for a in mine for b in theirs):
            assert first_clash(pair) == next(filter(None, (rule(pair) for rule in RULES)), None)
