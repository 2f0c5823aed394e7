"""The quick part of the differential test. `./dev fuzz fusions` goes on with other seeds."""

import pytest

from differential import FAMILIES, compare

SEEDS_A_BATCH = 100


@pytest.mark.parametrize("batch", range(4))
@pytest.mark.parametrize("family", FAMILIES)
def test_fusing_changes_no_result(tmp_path, family, batch):
    seeds = range(batch * SEEDS_A_BATCH, (batch + 1) * SEEDS_A_BATCH)
    outcomes = {seed: compare(family, seed, tmp_path) for seed in seeds}
    assert {seed: outcome.difference for seed, outcome in outcomes.items() if outcome.difference} == {}
    assert sum(outcome.was_compared for outcome in outcomes.values()) > SEEDS_A_BATCH / 4
