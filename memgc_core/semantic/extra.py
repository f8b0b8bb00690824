"""Whether the `semantic` extra is there, and whether a store would gain from it."""

from importlib.util import find_spec

from memgc_core.report import Report

_LIBRARIES = ("ctranslate2", "huggingface_hub", "safetensors", "tokenizers", "tqdm")
_FEW, _SHARE = 3, 0.01


def is_installed() -> bool:
    return all(map(find_spec, _LIBRARIES))


def would_gain(report: Report) -> bool:
    """Where the rules find several rewordings, there are usually more that they cannot see."""
    members = (member for cluster in report.duplicates for member in cluster.members)
    return sum(member.relation != "same" for member in members) >= max(_FEW, _SHARE * report.total)
