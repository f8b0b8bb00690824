"""An encoder and a judge as a user would write them, which know a few texts by heart."""

from memgc_core import Models
from memgc_core.report import Hold
from tests.memories import members

FEAR = ("User is scared of heights", "High places frighten the user")


class Lookup:
    """Texts in one of its groups say the same. Any other text is like nothing else."""

    def __init__(self, *groups):
        self.name, self.groups, self.asked = f"lookup {groups}", groups, []

    def encode(self, texts):
        self.asked += texts
        return [[text in group for group in self.groups] for text in texts]

    def entails(self, pairs):
        self.asked += pairs
        return [any(set(pair) <= set(group) for group in self.groups) for pair in pairs]

    @property
    def models(self):
        return Models(self, self)


def by_model(report):
    return {id: member for id, member in members(report).items() if Hold.MODEL in member.hold}
