"""The whole analysis of some complete scopes."""

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from memgc_core.analysis.blocks import Blocks
from memgc_core.analysis.budget import over_budget
from memgc_core.analysis.clustering import Clustering, Group
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.duplicate_safety import DuplicateSafety
from memgc_core.analysis.duplicates import Duplicates
from memgc_core.analysis.expiry import Expiries
from memgc_core.analysis.inputs import Inputs, Progress
from memgc_core.analysis.parsing import Parsing
from memgc_core.analysis.routine import routine_records, routine_rows, without_routine
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.surroundings import Surroundings
from memgc_core.analysis.table import Mask, Table
from memgc_core.analysis.workers import Workers
from memgc_core.flag_kinds import KINDS
from memgc_core.flags.rule import Evidence
from memgc_core.flags.scan import find_flags
from memgc_core.flags.suggested import suggested_flags
from memgc_core.health import UTILITY_UNITS, Tally
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag, Report
from memgc_core.settings.model import INCLUDE_NAMES
from memgc_core.text.judge import Judge
from memgc_core.text.lexicon import Lexicon, load_lexicon
from memgc_core.text.occasion import read_occasion
from memgc_core.text.prefilter import Prefilter

if TYPE_CHECKING:
    from memgc_core.analysis.rewordings import Rewordings


def analyse(
    records: Iterable[MemoryRecord], inputs: Inputs, progress: Progress, workers: Workers
) -> Report:
    """The findings are in no useful order yet: see `Report.combine`.

    Each stage hands out its parsing as early as it can, and asks for the answers as late.
    """
    progress("Indexing words", 0.0)
    table = Table(records, inputs)
    lexicon = load_lexicon(inputs.settings.word_lists)
    parsing = Parsing(workers, inputs.settings.word_lists)
    expiries = Expiries(table, inputs, parsing)
    judge = Judge(table.corpus, lexicon)
    statements = Statements(table, judge.meanings())
    copied = np.flatnonzero(statements.sizes[statements.of_row] > 1).tolist()
    occasion_of = parsing.ahead(read_occasion, (table.corpus.texts[row] for row in copied))

    progress("Finding flags", 0.15)
    flags = _flags(table, inputs)
    routine = routine_rows(table, statements, flags)
    clashes = parsing.clashes(judge, judge.rivals(statements.asserted[statements.of_row], routine))

    progress("Finding duplicates", 0.4)
    blocks = Blocks(table, statements)
    groups, rewordings = _groups(table, statements, judge, blocks, routine, lexicon, inputs)
    is_routine, restated = routine_records(table, flags), rewordings.flags
    groups = without_routine(groups, is_routine)

    progress("Finding contradictions", 0.7)
    disputes = Disputes(table, statements, judge.conflicts_from(clashes()))

    progress("Scoring", 0.9)
    surroundings = Surroundings(table, statements, inputs)
    safety = DuplicateSafety(
        inputs.settings, inputs.now, inputs.writable, surroundings, occasion_of
    )
    duplicates = Duplicates(table, statements, disputes, safety)
    duplicates.judge(groups)
    if "content" in inputs.writable:
        at = table.index_of
        flags += [
            f for f in restated if f.witness and not disputes.between(at(f.id), at(f.witness.id))
        ]
    expired = expiries.findings(duplicates, disputes.sides(), surroundings.named())
    secret_ids = {flag.id for flag in flags if flag.kind == "secret"}
    contradictions = disputes.findings(duplicates.differs, secret_ids)
    if inputs.models is not None:  # Last, so that it can only add to what the rules found.
        from memgc_core.analysis.second_opinion import Opinion

        opinion = Opinion(inputs.models, inputs.settings, lexicon, progress)
        duplicates = Duplicates(table, statements, disputes, safety)
        duplicates.judge(without_routine(rewordings.second_opinion(opinion), is_routine))
    open_flags = [flag for flag in flags if not table.decided.rejects(flag.ruling, flag.id)]
    rejected = [flag.id for flag in flags if table.decided.rejects(flag.ruling, flag.id)]

    is_expired, is_duplicate = table.mask({f.id for f in expired}), duplicates.survivor_of >= 0
    lowers = {
        part: table.mask({flag.id for flag in open_flags if KINDS[flag.kind] == part})
        for part in set(KINDS.values())
    }
    utility = np.where(lowers["utility"], 0, np.nan_to_num(expiries.survival, nan=1))
    tallies = _tallies(
        table,
        total=np.ones(len(table)),
        timed=~np.isnan(expiries.survival),
        utility=(utility * UTILITY_UNITS).astype(np.int64),
        stale=is_expired | lowers["freshness"],
        redundant=is_duplicate | lowers["uniqueness"],
        useless=lowers["utility"],
        expired=is_expired,
        duplicates=is_duplicate,
        contradicted=disputes.contradicted,
        contradictions=table.count(pair.older for pair in contradictions),
        flags=table.count(flag.id for flag in open_flags),
        rejected=table.count(
            rejected + expiries.rejected + duplicates.rejected + disputes.rejected
        ),
    )
    over = []
    if inputs.budget.has_budget:
        # An agent's suggestion and a model's guess must not steer what a script removes.
        going = (f for f in open_flags if f.removes and f.kind in INCLUDE_NAMES and not f.by_model)
        condemned = is_expired | is_duplicate | table.mask({flag.id for flag in going})
        stays = expiries.staying_test(duplicates, disputes.sides() | surroundings.named())
        ranking = expiries.survival, condemned, duplicates.survivor_of
        over = list(over_budget(table, inputs.budget, *ranking, stays))
    return Report(
        inputs.now,
        sum(tallies.values(), Tally()),
        expired,
        blocks.grouped(duplicates.clusters),
        contradictions,
        open_flags,
        scopes=tallies,
        scope_fields=inputs.settings.scope_fields,
        over_budget=over,
    )


def _tallies(table: Table, **parts: NDArray[Any]) -> dict[str, Tally]:
    """Adds up each record's part in each count, scope by scope."""
    sums = (np.bincount(table.scopes, part).astype(np.int64).tolist() for part in parts.values())
    rows = zip(table.scope_keys, *sums, strict=True)
    return {key: Tally(**dict(zip(parts, row, strict=True))) for key, *row in rows}


def _groups(
    table: Table,
    statements: Statements,
    judge: Judge,
    blocks: Blocks,
    routine: Mask,
    lexicon: Lexicon,
    inputs: Inputs,
) -> tuple[list[Group], "Rewordings"]:
    # Imported here, so that the half second that scikit-learn takes overlaps the workers' parsing.
    from memgc_core.analysis.rewordings import Rewordings
    from memgc_core.analysis.similarity import SimilarityIndex
    from memgc_core.analysis.similarity.coverage import shared_words

    index = SimilarityIndex(table.corpus, lexicon.terms, inputs.settings.dedup.similarity_threshold)
    groups = blocks.rearranged(Clustering(table, statements, judge, index, routine).groups())
    rewordings = Rewordings(table, statements, lexicon, groups, blocks.originals())
    return rewordings.groups([partial(shared_words, lexicon=lexicon)]), rewordings


def _flags(table: Table, inputs: Inputs) -> list[Flag]:
    evidence = Evidence(
        records=table.records,
        rows=table.rows,
        corpus=table.corpus,
        now=inputs.now,
        forgotten=inputs.forgotten,
        overflows=inputs.overflows,
        scope_keys=table.scope_keys,
        prefilter=Prefilter(table.corpus.words),
        repairs=inputs.repairs,
        repository=inputs.repository,
        lexicon=load_lexicon(inputs.settings.word_lists),
    )
    flags = find_flags(evidence)
    if "content" not in inputs.writable:
        # Where text cannot be edited, a memory can only go whole.
        flags = [replace(flag, replacement=None) for flag in flags if flag.span is None]
    flags += suggested_flags(
        inputs.suggestions, table.records, can_edit="content" in inputs.writable
    )
    pinned = {table.records[index].id for index in np.flatnonzero(table.pinned).tolist()}
    # A pinned secret is still a leak, and can be redacted without being removed.
    return [flag for flag in flags if flag.kind == "secret" or flag.id not in pinned]
