"""Reading training files on the workers. The client opens none of them."""

import glob
import os
from collections import deque
from collections.abc import Sequence
from contextlib import AbstractContextManager
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from dask.sizeof import sizeof

from rosenblatt.dask.cluster import Cluster, Graph, Remote, itself
from rosenblatt.errors import InputError
from rosenblatt.features.block import Block, Entries
from rosenblatt.features.cells import Role
from rosenblatt.features.encoder import UNSEEN, Encoder
from rosenblatt.files.paths import matching_files
from rosenblatt.files.reading import (
    Layout,
    NoRows,
    ReadOptions,
    Source,
    SparseBatch,
    TableBatch,
    WordsAmongNumbers,
    open_data,
)
from rosenblatt.files.roles import forced_roles
from rosenblatt.pipeline.column_plan import SpreadSample, plan_encoder, replanned
from rosenblatt.pipeline.first_pass import FirstPass
from rosenblatt.pipeline.model import Label, Model
from rosenblatt.pipeline.new_rows import pass_on_notes
from rosenblatt.pipeline.other_data import ColumnWatch
from rosenblatt.pipeline.settings import Settings
from rosenblatt.pipeline.training import open_for_training

_MOST_NOTES = 20


@dataclass(frozen=True)
class TrainingInput:
    label: Label
    reading: ReadOptions | None
    settings: Settings
    earlier: Model | None

    def open(self, paths: Sequence[str]) -> AbstractContextManager[Source]:
        return open_for_training(list(paths), self.label, self.reading, self.settings, self.earlier)


@dataclass
class Plan:
    """How to read the files. It answers for their `Source`, which stays on a worker."""

    paths: list[str]
    name: str
    description: str
    layout: Layout
    encoder: Encoder
    is_guess: bool
    """Whether the kinds of the columns were judged by the first rows alone."""
    notes: list[str]
    forced: dict[str, Role]


@dataclass
class Findings:
    """What reading some of the files has shown."""

    first_pass: FirstPass
    layout: Layout
    sizes: list[int] = field(default_factory=list)
    """The rows of each file."""
    notes: list[str] = field(default_factory=list)
    spread: SpreadSample = field(default_factory=SpreadSample)


class Part(NamedTuple):
    """One file's rows, whose categories and labels are numbered as its own findings have them."""

    block: Block
    categories: list[tuple[str, str]]
    labels: list[str]


sizeof.register(Block)(lambda block: block.nbytes)
sizeof.register(Part)(lambda part: part.block.nbytes)


def read_files(
    cluster: Cluster, files: Sequence[str], request: TrainingInput
) -> tuple[Plan, Findings, list[Remote]]:
    """Parse each file once, on a worker. Returns a `Part` for each, which stays there."""
    if "-" in files:
        raise InputError("Workers can't read standard input. Name files that they can read.")
    # A worker's folder needn't be this one, but a name that only workers know is left to them.
    names = [_absolute(name) for name in files]
    shared = cluster.submit(itself, request)
    plan = cluster.fetch(cluster.submit(make_plan, shared, False, *names))
    if (read := _read_all(cluster, shared, plan)) is None:
        plan = cluster.fetch(cluster.submit(make_plan, shared, True, *names))
        read = _read_all(cluster, shared, plan)
    assert read is not None
    if better := replanned(plan.encoder, read[0].spread, plan.forced, request.settings):
        read = _read_all(cluster, shared, plan := replace(plan, encoder=better))
        assert read is not None
    findings, parts = read
    pass_on_notes(dict.fromkeys(plan.notes + findings.notes))
    return replace(plan, layout=findings.layout), findings, parts


def _absolute(name: str) -> str:
    name = os.path.expanduser(name)
    if os.path.exists(name):
        return os.path.abspath(name)
    return os.path.join(glob.escape(os.getcwd()), name) if matching_files(name) else name


def _read_all(
    cluster: Cluster, request: Remote, plan: Plan
) -> tuple[Findings, list[Remote]] | None:
    """None if a guess about a column proved wrong."""
    graph = Graph()
    shared = graph.add(replace, plan)
    reads = [graph.add(read_file, request, shared, at) for at in range(len(plan.paths))]
    total = graph.total(merged_findings, [graph.add(findings_of, read) for read in reads])
    total, *parts = cluster.start(graph, [total, *(graph.add(part_of, read) for read in reads)])
    try:
        return cluster.fetch(total), parts
    except WordsAmongNumbers:
        if plan.is_guess:
            return None
        raise


def findings_of(read: tuple[Findings, Part]) -> Findings:
    return read[0]


def part_of(read: tuple[Findings, Part]) -> Part:
    return read[1]


def make_plan(request: TrainingInput, reads_all: bool, *names: str) -> Plan:
    """Decide on the columns as a local run does: from the first rows, or else from them all."""
    try:
        with request.open(names) as source:
            if reads_all:
                source.scan(lambda batches: deque(batches, 0))
            if request.earlier:
                encoder = request.earlier.growing_features.encoder
            else:
                encoder = source.scan(lambda rows: plan_encoder(source, rows, request.settings)[0])
            paths = [str(path) for path in source.paths if path.stat().st_size]
            is_guess = not (reads_all or request.earlier)
            forced = forced_roles(source, request.settings)
            described = source.name, source.description, source.layout
            return Plan(paths, *described, encoder, is_guess, source.notes, forced)
    except InputError as error:
        if all(os.path.exists(name) or matching_files(name) for name in names):
            raise
        raise InputError(f"{error} Every worker must see the files at the same path.") from error


def read_file(request: TrainingInput, plan: Plan, number: int) -> tuple[Findings, Part]:
    path, first_pass = plan.paths[number], FirstPass(deepcopy(plan.encoder))
    findings, held = Findings(first_pass, plan.layout), []
    # Opened afresh, the first file also tells its encoding, and has its stray words refused.
    is_afresh = number == 0 and plan.is_guess
    if is_afresh or request.earlier:
        opening = request.open([path])
    else:
        opening = open_data(path, request.reading, like=plan.layout)
    try:
        with opening as source:
            if is_afresh and source.layout.numeric != plan.layout.numeric:
                raise WordsAmongNumbers(f"{path} has words among its numbers.")
            source.weigh_by(request.settings.weight)
            earlier = request.earlier
            watch = ColumnWatch(earlier.growing_features, earlier.report) if earlier else None
            for batch in watch.over(source.batches()) if watch else source.batches():
                held.append(first_pass.add(batch))
                if isinstance(batch, TableBatch) and not request.earlier:
                    findings.spread.add(batch.frame)
                if isinstance(batch, SparseBatch) and not batch.indices.all():
                    findings.layout = replace(plan.layout, first_index=0)
            findings.layout = source.layout if is_afresh else findings.layout
            findings.notes = source.notes + (watch.notes(path) if watch else [])
    except NoRows:
        pass  # Jobs that write in parts often leave an empty one.
    no_numbers = np.empty((0, len(plan.encoder.numbers)), np.float32)
    block = Block.joined(held) if held else Block(no_numbers, Entries.none(0))
    findings.sizes = [block.rows]
    return findings, Part(block, first_pass.encoder.categories, list(first_pass.tally.codes))


def merged_findings(first: Findings, *others: Findings) -> Findings:
    total = deepcopy(first)
    for other in others:
        total.first_pass.merge(other.first_pass)
        first_index = min(total.layout.first_index, other.layout.first_index)
        total.layout = replace(total.layout, first_index=first_index)
        total.sizes += other.sizes
        total.spread.merge(other.spread)
        total.notes = (total.notes + other.notes)[:_MOST_NOTES]
    return total


def renumbered(part: Part, whole: FirstPass, rows_before: int) -> Block:
    """The part's rows, with the ids, label codes and serials that a local run would give them."""
    numbers, (indptr, ids, values), tags = part.block
    ids, tags, encoder = ids.copy(), tags.copy(), whole.encoder
    if part.categories:
        known = [encoder.category_id(*category, learn=False) for category in part.categories]
        places = ids - encoder.text_end
        is_category = (places >= 0) & (places < len(known))
        ids[is_category] = np.array(known, np.int32)[places[is_category]]
    codes = np.array([whole.tally.codes[label] for label in part.labels], np.int32)
    tags["label"] = codes[tags["label"]]
    tags["serial"] += np.uint32(rows_before % 2**32)
    entries = Entries(indptr, ids, values)
    return Block(numbers, entries.where(ids != UNSEEN) if encoder.is_full else entries, tags)
