import pytest

from memgc_core.text.lasting import why_lasting
from memgc_core.text.lexicon import load_lexicon

LASTING = {
    "how a person is": ["Is left-handed", "User has three children", "Cannot climb stairs"],
    "a verb that no list has": ["Observes the Sabbath", "Stutters when anxious", "On lithium"],
    "someone by name or kin": ["Tobias has gout", "Wife's name is Ilse", "Ruut is the treasurer"],
    "a person as the object": ["Latex gives him a rash", "Sesame makes the user ill"],
    "a personal label": ["Home address: 4 Elm Row", "Shoe size is 44", "Mother of two"],
    "a way of life": ["Is taking a beta blocker", "Has lived in Oslo for ten years"],
    "a past that still matters": ["Had a bypass surgery", "Moved to Leeds", "Broke her back"],
    "an event that is not known to be everyday": ["Served in the navy", "Joined Norvik as a cook"],
    "an event within a life": ["Born in 1971", "Had his tonsils removed", "Bought a house in Cork"],
    "a vital word in capitals": ["Tested for HIV twice"],
    "a bare note that is about no thing": ["Night shifts, Sunday to Thursday"],
    "a wish that is an order": ["Wants all replies in Welsh", "Asked that we call first"],
    "what is reported": ["User said she has a murmur", "Asked about doses of her insulin"],
    "a vital taste": ["Prefers they/them pronouns", "Prefers to be called Dr. Oyelaran"],
    "an order": ["Reply in German", "Ask before deleting files", "Escalate outages to Ines"],
    "a rule in another form": [
        "No meetings on Fridays",
        "User asked not to be phoned",
        "Payouts require two signatures",
        "Make sure backups are encrypted",
    ],
    "another language": ["Heeft suikerziekte", "Alergi kacang", "У него астма", "糖尿病です"],
}
PASSING = {
    "an event": ["Booked a table for four", "Bought a present for her sister", "Run 88 passed"],
    "a task": ["Buy stamps", "Needs to renew the parking permit", "Send the slides tomorrow"],
    "a question": ["Asked how insulin works", "What is the capital of Peru?"],
    "a taste": ["Likes jazz", "Favourite colour is green", "Is a fan of Arsenal"],
    "a wish": ["Wants to try bouldering", "Plans to repaint the shed"],
    "what is under way": ["Is reading Middlemarch", "Has a dentist appointment tomorrow"],
    "a thing with a verb that no list has": ["The tap drips"],
    "a thing": ["The lift is out of order", "Redis listens on port 6380", "Notes from the retro"],
}


def texts(kinds):
    return [pytest.param(text, id=f"{kind}: {text}") for kind in kinds for text in kinds[kind]]


@pytest.mark.parametrize("text", texts(LASTING))
def test_lasting(text):
    assert why_lasting(text, load_lexicon())


@pytest.mark.parametrize("text", texts(PASSING))
def test_passing(text):
    assert why_lasting(text, load_lexicon()) is None


def test_one_lasting_clause_is_enough():
    assert why_lasting("Booked a table for four. Has coeliac disease.", load_lexicon())
