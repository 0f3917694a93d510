"""The engine and the query step against enumeration, on flat and sectioned networks."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from msbnlang.inference import pruning
from msbnlang.inference.engine import CompiledNetwork
from msbnlang.inference.junction import batch, forest, propagation
from msbnlang.model.handmade import vouched
from msbnlang.model.sectioning import Sectioning
from msbnlang.model.table import MISSING, Table
from msbnlang.steps.generate import generate
from msbnlang.steps.query import query
from msbnlang.steps.sample import sample
from tests.inference.networks import enumerated, posterior, random_evidence, random_network

seeds = st.integers(0, 10**6)
flat = st.builds(random_network, seeds, st.integers(3, 9), st.sampled_from([0.0, 0.3]))
sectioned = st.builds(
    lambda seed, subnets: generate(
        subnets=subnets, variables=(3, 5), interface=(1, 3), states=2, seed=seed
    ),
    seeds,
    st.integers(2, 5),
).filter(lambda network: len(network.nodes) <= 15)
networks = flat | sectioned


def close(found, expected):
    assert_allclose(found, expected, rtol=1e-12, atol=1e-300)


def findings_of(network, row):
    pairs = zip(network.variables.values(), row, strict=True)
    return {variable.name: variable.states[code] for variable, code in pairs if code != MISSING}


def check_question(network, seed):
    evidence, do = random_evidence(network, seed), random_evidence(network, seed + 1, 0.1, 0)
    joint = enumerated(network, evidence, do)
    assume(joint.sum() > 0)
    names = list(network.nodes)
    together = [names[-1], names[0], names[1]]
    answer = query(network, given=evidence, do=do, joint=together, explain=True)
    compiled = CompiledNetwork(network)
    marginals = compiled.marginals(given=evidence, do=do)
    for name in names:
        close(list(answer.marginals[name].values()), posterior(network, joint, [name]))
        close(marginals[name], posterior(network, joint, [name]))
    close(answer.joint.table, posterior(network, joint, together))
    close(compiled.joint(together, evidence, do), posterior(network, joint, together))
    close(np.exp([answer.log_evidence, compiled.log_evidence(evidence, do)]), joint.sum())
    for best in (answer.explanation, compiled.explain(evidence, do)):
        index = tuple(v.states.index(best.states[v.name]) for v in network.variables.values())
        close([joint[index], best.probability * joint.sum()], joint.max())


@given(networks, seeds)
def test_every_answer_matches_enumeration(network, seed):
    check_question(network, seed)


@pytest.mark.parametrize(
    ("module", "constant", "value"),
    [
        (propagation, "_SAFE_TOTAL", 2.0),
        (propagation, "_WORK_PER_CALL", 64),
        (pruning, "PLANNING_WORK", 0.01),
        (forest, "_WORTH_PAIRING", 1),
        (forest, "_TRY_WORK", 0),
    ],
    ids=["in logs", "in many calls", "in groups", "in pairs", "by other weights"],
)
@given(network=networks, seed=seeds)
def test_the_paths_of_large_networks_match_enumeration(module, constant, value, network, seed):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, constant, value)
        check_question(network, seed)


@pytest.mark.parametrize("seed", range(6))
def test_clusters_of_many_blocks_match_enumeration(seed, monkeypatch):
    monkeypatch.setattr(propagation, "_WORK_PER_CALL", 2**11)
    network = random_network(seed, variables=12, most_parents=7, most_states=3)
    joint, answer = enumerated(network), query(network)
    for name, marginal in CompiledNetwork(network).marginals().items():
        close(marginal, posterior(network, joint, [name]))
        close(list(answer.marginals[name].values()), marginal)


@given(seeds)
def test_sectioned_equals_flat(seed):
    network = generate(subnets=12, variables=(6, 10), interface=(2, 5), states=(2, 3), seed=seed)
    evidence = random_evidence(network, seed, 0.1, 0.05)
    compiled = CompiledNetwork(network)
    linked = compiled.marginals(given=evidence)
    assert len(compiled.updated_subnets) == 12
    whole = CompiledNetwork(replace(network, sectioning=Sectioning())).marginals(given=evidence)
    close(np.concatenate(list(linked.values())), np.concatenate(list(whole.values())))


@pytest.mark.parametrize(
    ("work", "budget"), [(math.inf, 0), (0, 2**20), (0, 100)], ids=["in lanes", "narrowed", "both"]
)
@pytest.mark.parametrize("safe_total", [1e-200, 0.01])
@given(network=networks, seed=seeds)
def test_batches_match_enumeration(safe_total, work, budget, network, seed):
    random = np.random.default_rng(seed)
    codes = random.integers(2, size=(7, len(network.nodes)), dtype=np.int16)
    codes[random.random(codes.shape) < 0.6] = MISSING
    weights = random.random(len(codes))
    joints = [enumerated(network, findings_of(network, row)) for row in codes]
    compiled = CompiledNetwork(network)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(propagation, "_SAFE_TOTAL", safe_total)
        patch.setattr(batch, "work_per_row", lambda *_: work)
        patch.setattr(batch, "_CELLS_PER_CALL", budget)
        logs, counts = compiled.expected_counts(codes, weights)
        _, marginals = compiled.case_marginals(codes)
    close(np.exp(logs), [joint.sum() for joint in joints])
    possible = [row for row, joint in enumerate(joints) if joint.sum()]
    for name, parents in network.parents.items():
        family = sum(weights[r] * posterior(network, joints[r], [*parents, name]) for r in possible)
        close(counts[name].ravel(), np.ravel(family) if possible else 0)
        for row in possible:
            close(marginals[name][row], posterior(network, joints[row], [name]))


@pytest.mark.parametrize("work", [math.inf, 0], ids=["one by one", "all at once"])
@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("seed", range(4))
def test_cases_have_holes_absent_columns_and_shared_evidence(seed, missing, work, monkeypatch):
    monkeypatch.setattr(CompiledNetwork, "work_per_row", lambda *_: work)
    network = random_network(seed)
    rows = sample(network, rows=600, missing=missing, seed=seed)
    columns = [5, 0, 3, 6]
    variables = [list(rows.variables.values())[column] for column in columns]
    table = Table({variable.name: variable for variable in variables}, rows.codes[:, columns])
    soft = random_evidence(network, seed, 0, 0.4)
    answer = query(network, given=soft, cases=table)
    assert len(answer.cases) == 600
    for row in range(0, 600, 37):
        joint = enumerated(network, soft) * (
            enumerated(network, findings_of(table, table.codes[row])) > 0
        )
        close(math.exp(answer.cases[row].log_evidence), joint.sum())
        for name, marginal in answer.cases[row].marginals.items():
            close(list(marginal.values()), posterior(network, joint, [name]))


@given(networks, seeds)
def test_derivatives_give_every_intervention_even_at_zeros(network, seed):
    evidence = random_evidence(network, seed)
    compiled = CompiledNetwork(network)
    derivatives, after = compiled.derivatives(evidence), compiled.interventions(evidence)
    for name, variable in list(network.variables.items())[:5]:
        close(
            after[name], [enumerated(network, evidence, {name: s}).sum() for s in variable.states]
        )
        close(
            (derivatives[name] * network.nodes[name].table).sum(),
            enumerated(network, evidence).sum(),
        )


@given(networks, st.lists(seeds, min_size=2, max_size=6))
def test_a_compiled_network_follows_any_run_of_changes(network, changes):
    compiled, names = CompiledNetwork(network), list(network.nodes)
    for seed in changes:
        changed, target = names[seed % len(names)], names[seed // 7 % len(names)]
        if seed % 2:
            table = network.nodes[changed].table[:, ::-1]
            compiled.set_tables({changed: table})
            network = replace(
                network,
                nodes={**network.nodes, changed: replace(network.nodes[changed], table=table)},
            )
        evidence, do = (
            random_evidence(network, seed % 3),
            random_evidence(network, seed % 5, 0.1, 0),
        )
        joint = enumerated(network, evidence, do)
        close(math.exp(compiled.log_evidence(evidence, do)), joint.sum())
        if joint.sum():
            close(
                compiled.marginals([target], evidence, do)[target],
                posterior(network, joint, [target]),
            )


def test_only_the_subnets_that_need_it_are_updated():
    network = generate(subnets=60, max_degree=4, seed=1)
    private = [name for name, holders in network.sectioning.holders.items() if len(holders) == 1]
    seen, target = private[-1], private[len(private) // 2]
    evidence = {seen: network.variables[seen].states[0]}
    compiled = CompiledNetwork(network)
    compiled.marginals()
    found = compiled.marginals([target], evidence)[target]
    assert {*network.sectioning.holders[seen], *network.sectioning.holders[target]} <= {
        *compiled.updated_subnets
    }
    assert len(compiled.updated_subnets) < 30
    close(found, list(query(network, given=evidence).marginals[target].values()))
    compiled.marginals([target], evidence)
    assert compiled.updated_subnets == []


@given(flat, seeds)
def test_an_illegal_sectioning_never_gives_a_wrong_answer(network, seed):
    random = np.random.default_rng(seed)
    subnets = {name: tuple(v for v in network.nodes if random.random() < 0.5) for name in "ABCD"}
    links = (("A", "B"), ("A", "C"), ("C", "D"))
    check_question(vouched(replace(network, sectioning=Sectioning(subnets, links))), seed)
