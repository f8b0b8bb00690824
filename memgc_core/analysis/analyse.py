"""The whole analysis of some complete scopes."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from memgc_core.analysis.blocks import Blocks
from memgc_core.analysis.budget import over_budget
from memgc_core.analysis.clustering import Clustering, Group
from memgc_core.analysis.contradictions import Disputes
from memgc_core.analysis.duplicate_safety import DuplicateSafety
from memgc_core.analysis.duplicates import Duplicates
from memgc_core.analysis.expiry import Expiries
from memgc_core.analysis.inputs import Inputs, Progress
from memgc_core.analysis.rewordings import Rewordings
from memgc_core.analysis.routine import routine_records, routine_rows, without_routine
from memgc_core.analysis.similarity.coverage import shared_words
from memgc_core.analysis.statements import Statements
from memgc_core.analysis.surroundings import Surroundings
from memgc_core.analysis.table import Table
from memgc_core.analysis.tallies import tally_scopes
from memgc_core.analysis.text_work import TextWork
from memgc_core.analysis.workers import Workers
from memgc_core.flags.rule import Evidence
from memgc_core.flags.scan import FlagSearch
from memgc_core.flags.suggested import suggested_flags
from memgc_core.health import Tally
from memgc_core.records import MemoryRecord
from memgc_core.report import Flag, OverBudget, Report
from memgc_core.settings.model import INCLUDE_NAMES
from memgc_core.text.judge import Judge
from memgc_core.text.lexicon import load_lexicon
from memgc_core.text.occasion import read_occasion
from memgc_core.text.prefilter import Prefilter


def analyse(
    records: list[MemoryRecord], inputs: Inputs, progress: Progress, workers: Workers
) -> Report:
    """The findings are in no useful order yet: see `Report.combine`.

    Each stage hands out its work on texts as early as it can, and asks for the answers as late.
    """
    progress("Indexing words", 0.0)
    analysis = _Analysis(Table(records, inputs), inputs, workers)
    progress("Pairing memories", 0.15)
    analysis.find_routine()
    analysis.find_pairs()
    stages = [("flags", analysis.find_flags), ("duplicates", analysis.find_duplicates)]
    # Flags fill the wait for the index. If it is here already, it should make room for them first.
    if analysis.has_index():
        stages.reverse()
    for (sought, find), done in zip(stages, (0.3, 0.5), strict=True):
        progress(f"Finding {sought}", done)
        find()
    progress("Finding contradictions", 0.75)
    analysis.find_disputes()
    progress("Scoring", 0.9)
    return analysis.report(progress)


class _Analysis:
    """What the stages share. Each needs those above it to have run, and frees what it used up."""

    def __init__(self, table: Table, inputs: Inputs, workers: Workers) -> None:
        self._table, self._inputs, settings = table, inputs, inputs.settings
        self._lexicon = load_lexicon(settings.word_lists)
        self._work = TextWork(workers, settings.word_lists)
        self._index = self._work.similarity(table.corpus, settings.dedup.similarity_threshold)
        self._expiries = Expiries(table, inputs, self._work)
        self._judge = Judge(table.corpus, self._lexicon)
        self._statements = statements = Statements(table, self._judge.meanings())
        self._surroundings = Surroundings(table, statements, inputs)
        copied = np.flatnonzero(statements.sizes[statements.of_row] > 1).tolist()
        occasions = self._work.ahead(read_occasion, (table.corpus.texts[r] for r in copied))
        self._safety = DuplicateSafety(
            settings, inputs.now, inputs.writable, self._surroundings, occasions
        )

    def find_routine(self) -> None:
        table = self._table
        self._flag_search = FlagSearch(_evidence(table, self._inputs, self._work))
        flags = _applicable(self._flag_search.routine, table, self._inputs)
        self._routine_records = routine_records(table, flags)
        self._routine = routine_rows(self._statements, self._routine_records)

    def find_pairs(self) -> None:
        statements, judge = self._statements, self._judge
        rivals = judge.rivals(statements.asserted[statements.of_row], self._routine)
        self._clashes = self._work.clashes(judge, rivals)
        self._paraphrases = judge.paraphrases()
        judge.drop_index()

    def find_flags(self) -> None:
        table, inputs = self._table, self._inputs
        can_edit = "content" in inputs.writable
        suggested = suggested_flags(inputs.suggestions, table.records, can_edit=can_edit)
        self._flags = _applicable([*self._flag_search.flags(), *suggested], table, inputs)
        del self._flag_search

    def has_index(self) -> bool:
        return self._index.done.is_set()

    def find_duplicates(self) -> None:
        self._find_close_duplicates()
        self._find_rewordings()

    def _find_close_duplicates(self) -> None:
        table, statements = self._table, self._statements
        self._blocks = Blocks(table, statements)
        sources = self._work.result(self._index), self._paraphrases
        del self._index, self._paraphrases
        clustering = Clustering(table, statements, self._judge, *sources, self._routine)
        self._groups = self._blocks.rearranged(clustering.groups())

    def _find_rewordings(self) -> None:
        lexicon, closed = self._lexicon, self._blocks.originals()
        self._rewordings = Rewordings(self._table, self._statements, lexicon, self._groups, closed)
        self._groups = self._rewordings.groups([partial(shared_words, lexicon=lexicon)])

    def find_disputes(self) -> None:
        conflicts = self._judge.conflicts_from(self._clashes())
        self._disputes = Disputes(self._table, self._statements, conflicts)
        del self._judge, self._clashes

    def report(self, progress: Progress) -> Report:
        table, inputs, disputes, expiries = (
            self._table,
            self._inputs,
            self._disputes,
            self._expiries,
        )
        duplicates = self._duplicates(self._groups)
        flags = self._flags + self._restated()
        expired = expiries.findings(duplicates, disputes.sides(), self._surroundings.named())
        secret_ids = {flag.id for flag in flags if flag.kind == "secret"}
        contradictions = disputes.findings(duplicates.differs, secret_ids)
        if inputs.models is not None:  # Last, so that it can only add to what the rules found.
            from memgc_core.analysis.second_opinion import Opinion

            opinion = Opinion(inputs.models, inputs.settings, self._lexicon, progress)
            duplicates = self._duplicates(self._rewordings.second_opinion(opinion))
        clusters = self._blocks.grouped(duplicates.clusters)
        open_flags = [flag for flag in flags if not table.decided.rejects(flag.ruling, flag.id)]
        found = Report(inputs.now, Tally(), expired, clusters, contradictions, open_flags)

        rejected = [flag.id for flag in flags if table.decided.rejects(flag.ruling, flag.id)]
        rejected += expiries.rejected + duplicates.rejected + disputes.rejected
        tallies = tally_scopes(table, found, expiries.survival, disputes.contradicted, rejected)
        return replace(
            found,
            tally=sum(tallies.values(), Tally()),
            scopes=tallies,
            scope_fields=inputs.settings.scope_fields,
            over_budget=self._over_budget(found, duplicates) if inputs.budget.has_budget else [],
        )

    def _duplicates(self, groups: list[Group]) -> Duplicates:
        duplicates = Duplicates(self._table, self._statements, self._disputes, self._safety)
        duplicates.judge(without_routine(groups, self._routine_records))
        return duplicates

    def _restated(self) -> list[Flag]:
        """The parts that another memory also says, where they can be cut and the two agree."""
        flags = self._rewordings.flags if "content" in self._inputs.writable else []
        at, disagree = self._table.index_of, self._disputes.between
        return [f for f in flags if f.witness and not disagree(at(f.id), at(f.witness.id))]

    def _over_budget(self, found: Report, duplicates: Duplicates) -> list[OverBudget]:
        table, expiries = self._table, self._expiries
        # An agent's suggestion and a model's guess must not steer what a script removes.
        going = {
            f.id for f in found.flags if f.removes and f.kind in INCLUDE_NAMES and not f.by_model
        }
        going |= {expiry.id for expiry in found.expired}
        condemned = table.mask(going) | (duplicates.survivor_of >= 0)
        protected = self._disputes.sides() | self._surroundings.named()
        stays = expiries.staying_test(duplicates, protected)
        ranking = expiries.survival, condemned, duplicates.survivor_of
        return list(over_budget(table, self._inputs.budget, *ranking, stays))


def _evidence(table: Table, inputs: Inputs, work: TextWork) -> Evidence:
    return Evidence(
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
        ahead=work.ahead,
    )


def _applicable(flags: list[Flag], table: Table, inputs: Inputs) -> list[Flag]:
    if "content" not in inputs.writable:
        # Where text cannot be edited, a memory can only go whole.
        flags = [replace(flag, replacement=None) for flag in flags if flag.span is None]
    pinned = {table.records[index].id for index in np.flatnonzero(table.pinned).tolist()}
    # A pinned secret is still a leak, and can be redacted without being removed.
    return [flag for flag in flags if flag.kind == "secret" or flag.id not in pinned]
