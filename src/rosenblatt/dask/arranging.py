"""Deciding which shards train side by side, and dealing the rows out again where they must be.

Every decision rests on the data and the seed, and none on the workers.
"""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from rosenblatt.dask.cluster import Cluster, Graph, Remote
from rosenblatt.dask.profiles import Profile, merged_profile, profile_of
from rosenblatt.dask.shards import Shard, derived_seed, hold_out, joined
from rosenblatt.engine.linear_learner import LinearLearner

TINY_BYTES = 2 << 20
"""Data of this size is trained on by one worker, sooner than a cluster could share it out."""

_SHARD_BYTES, _LARGEST_SHARD_BYTES = 128 << 20, 1 << 30
_MOST_HANDS = 16
# The mean of n branches moves 1/n as far in an epoch as one pass over all the rows would. That
# costs no accuracy once each branch has this many rows for each weight.
_AMPLE_ROWS = 30
# Where an epoch is long enough to be worth sharing, a few branches may have fewer.
_LONG_EPOCH, _SCANT_ROWS, _FEW_BRANCHES = 1e8, 4, 8


@dataclass(frozen=True)
class Arrangement:
    shards: list[Remote]
    branches: list[list[int]]
    """The shards that each branch visits, one after another."""
    profile: Profile
    splits: list[Remote] | None = None

    def holding_out(self, cluster: Cluster, fraction: float, seed: int) -> "Arrangement":
        seeds = [derived_seed(seed, at) if at else seed for at in range(len(self.shards))]
        calls = [(shard, fraction, own) for shard, own in zip(self.shards, seeds, strict=True)]
        return replace(self, splits=cluster.map(hold_out, calls))


def arrange(
    cluster: Cluster,
    shards: list[Remote],
    learner: LinearLearner,
    seed: int,
    branches: int | None = None,
) -> Arrangement:
    calls = [(shard, learner.n_classes, learner.units) for shard in shards]
    profile: Profile = cluster.total(merged_profile, profile_of, calls)
    shards = [shard for shard, size in zip(shards, profile.sizes, strict=True) if size]
    sizes = profile.sizes[profile.sizes > 0]
    if branches is None and profile.nbytes <= TINY_BYTES:
        return Arrangement([cluster.submit(joined, *shards)], [[0]], profile)

    most = max(len(shards), profile.nbytes // _SHARD_BYTES)
    count = min(most, branches or branch_count(profile, learner.units * learner.n_features))
    chains = _packed(sizes, count)
    weight_bytes = learner.units * learner.n_features * learner.dtype.itemsize
    shard_bytes = min(max(_SHARD_BYTES, 16 * weight_bytes), _LARGEST_SHARD_BYTES)
    hands = count * math.ceil(profile.nbytes / shard_bytes / count)

    longest = max(sizes[chain].sum() for chain in chains)
    is_lopsided = profile.cost >= _LONG_EPOCH and longest > 1.5 * profile.rows / count
    # Then moving the rows once costs less than moving the weights in every epoch.
    is_outweighed = hands < len(shards) and profile.nbytes / len(shards) < 4 * weight_bytes
    if profile.is_skewed or is_lopsided or is_outweighed:
        graph = Graph()
        dealt = _dealt(graph, shards, sizes, hands, seed)
        pieces = iter(cluster.start(graph, [piece for hand in dealt for piece in hand]))
        shards = cluster.spread(joined, [[next(pieces) for _ in hand] for hand in dealt])
        chains = [list(range(first, hands, count)) for first in range(count)]
    return Arrangement(shards, chains, profile)


def branch_count(profile: Profile, weights: int) -> int:
    """The most branches that are expected to match one machine's accuracy."""
    count = max(1, profile.rows // (_AMPLE_ROWS * weights))
    if profile.cost >= _LONG_EPOCH:
        count = max(count, 2, min(_FEW_BRANCHES, profile.rows // (_SCANT_ROWS * weights)))
    if count >= np.count_nonzero(profile.sizes):
        return count
    return 1 << (count.bit_length() - 1)  # It divides among the usual numbers of workers.


def _packed(sizes: np.ndarray, count: int) -> list[list[int]]:
    """Share the shards among at most `count` chains of about equal rows."""
    chains: list[list[int]] = [[] for _ in range(count)]
    loads = [(0, chain) for chain in range(count)]
    for shard in np.argsort(-sizes, kind="stable").tolist():
        load, chain = loads[0]
        chains[chain].append(shard)
        heapq.heapreplace(loads, (load + int(sizes[shard]), chain))
    return sorted(sorted(chain) for chain in chains if chain)


def _dealt(
    graph: Graph, shards: Sequence[Remote], sizes: np.ndarray, hands: int, seed: int
) -> list[list[Remote]]:
    """Give each row to a random hand, and list the pieces of each.

    Many hands take several rounds, so that the tasks don't grow with the square of their number.
    """
    rounds = max(1, math.ceil(math.log(hands, _MOST_HANDS) - 1e-9))
    groups = min(hands, math.ceil(hands ** (1 / rounds)))
    edges = [hands * group // groups for group in range(groups + 1)]
    seeds = [derived_seed(seed, hands, at) for at in range(len(shards))]
    dealt = []
    for low, high in pairwise(edges):
        pieces = [
            graph.add(piece_of, shard, hands, low, high, own)
            for shard, own in zip(shards, seeds, strict=True)
        ]
        if high - low == 1:
            dealt.append(pieces)
            continue
        piles = _packed(sizes, high - low)
        merged = [graph.add(joined, *(pieces[at] for at in pile)) for pile in piles]
        pile_sizes = np.array([sizes[pile].sum() for pile in piles])
        dealt += _dealt(graph, merged, pile_sizes, high - low, derived_seed(seed, low))
    return dealt


def piece_of(shard: Shard, hands: int, low: int, high: int, seed: int) -> Shard:
    drawn = np.random.default_rng(seed).integers(hands, size=len(shard))
    return shard[np.flatnonzero((low <= drawn) & (drawn < high))]
