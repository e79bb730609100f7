"""`sample` and `sample_coupled` as users call them."""

import json
import signal
import subprocess
import sys
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from gibbs import edges_of, gibbs_law, law_of, p_value
from PIL import Image

import blockcoupling as bc
from blockcoupling.cli.main import main
from blockcoupling.sampler.chain import Chain, key_of
from blockcoupling.sampler.exact_coupling import ExactCoupling


@cache
def proved(model, block, **options):
    with bc.Runner(1, cache=False) as runner:
        return bc.verify(model, block, runner=runner, **options)


@pytest.fixture
def seven(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    proved(bc.colourings(7), "2x2").save("seven.json")
    return "seven.json"


def draws(result, shape, count, problem=None):
    """What `sample` gives for the seeds 0, 1, ..., without setting the chain up each time."""
    chain, steps = (
        Chain(problem or result.problem, shape),
        result.mixing_time(None, "1e-4", shape=shape),
    )
    found = []
    for seed in range(count):
        spins = chain.region.filled(0)
        chain.advance(spins, key_of(seed), range(steps))
        found.append(chain.region.inside(spins))
    if problem is None:
        assert (bc.sample(result, shape, "1e-4", seed=1).spins.ravel() == found[1].ravel()).all()
    return np.array(found)


@pytest.mark.parametrize(
    ("model", "block", "shape", "options"),
    [
        (bc.ising("3/2"), "2x2", (4, 4), {}),
        (bc.hard_core("1/2"), "2x2", (4, 4), {"criterion": "random"}),
        (bc.potts(3, "4/3", 2), "1x2", (3, 4), {"criterion": "tiling"}),
        (bc.colourings(9), "1x2", (2, 2), {"criterion": "random", "boundary": "free"}),
        (bc.hard_core("1/4"), "1x1", (2, 3), {"lattice": "hexagonal", "boundary": "free"}),
    ],
)
def test_samples_pass_a_chi_squared_test(model, block, shape, options):
    result = proved(model, block, **options)
    assert p_value(draws(result, shape, 6000), gibbs_law(result.problem, shape)) > 1e-3


def test_a_biased_sampler_fails_the_same_test():
    result = proved(bc.ising("3/2"), "2x2")
    biased = draws(result, (4, 4), 6000, result.problem.with_model(bc.ising("8/5")))
    assert p_value(biased, gibbs_law(result.problem, (4, 4))) < 1e-6


def test_the_command_writes_a_proper_colouring(seven, capsys):
    assert main(["sample", seven, "--size", "41 × 30", "-o", "a.npy", "--json"]) == 0
    shown, spins = json.loads(capsys.readouterr().out), np.load("a.npy")
    result = bc.read_certificate(seven)
    assert shown["steps"] == result.mixing_time(n=41 * 30, epsilon="0.01")
    assert shown["checked"] is False
    assert (shown["distance"], shown["rounding"]) == ("1/100", "0")
    assert all(spins[a[:2]] != spins[b[:2]] for a, b in edges_of(result.problem, (41, 30)))
    assert (bc.sample(seven, (41, 30), seed=shown["seed"], workers=3).spins == spins).all()
    assert (bc.sample(seven, (41, 30), seed=shown["seed"] + 1).spins != spins).any()


@pytest.mark.parametrize(
    ("lattice", "block", "shape"),
    [("square", "1x1", (4, 8)), ("kagome", "1x1", (4, 4, 3)), ("cubic", "1x1x1", (4, 8, 3))],
)
def test_pictures_show_the_spins(lattice, block, shape, tmp_path):
    result = proved(bc.ising("11/10"), block, lattice=lattice)
    drawn = bc.sample(result, shape[: result.problem.task.lattice.dimension], seed=0)
    drawn.save(tmp_path / "a.PNG")
    pixels = np.array(Image.open(tmp_path / "a.PNG"))
    rows = drawn.spins[..., 0] if lattice == "cubic" else drawn.spins.reshape(4, -1)
    assert drawn.spins.shape == shape
    assert (pixels[:: len(pixels) // 4, :: pixels.shape[1] // rows.shape[1]] == rows).all()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--size 3x9", "at least 4 by 4"),
        ("--size 9", "so not on 9"),
        ("--size big", "written like"),
        ("--size 99999x99999", "past the limit"),
        ("--size 8x8 --eps 1", "between 0 and 1"),
        ("--size 8x8 --seed -1", "seed"),
        ("--size 8x8 -j 0", "workers"),
        ("--size 8x8 --lambda 2", "give no lambda"),
        ("--size 8x8 --runs 0", "runs"),
        ("--size 8x8 -o a.json", ".npy or .png"),
        ("--size 8x8 -o no/a.npy", "cannot write"),
    ],
)
def test_bad_requests_are_refused(seven, capsys, words, cause):
    output = [] if "-o" in words else ["-o", "a.png"]
    assert main(["sample", seven, *output, *words.split()]) == 2
    assert cause in capsys.readouterr().err


def test_what_the_theorem_does_not_cover_is_refused():
    with pytest.raises(bc.InputError, match="refuted"):
        bc.sample(proved(bc.colourings(6), "2x2"), "8x8")
    with pytest.raises(bc.InputError, match="multiples"):
        bc.sample(proved(bc.potts(3, "4/3", 2), "1x2", criterion="tiling"), "8x9")


@pytest.mark.parametrize("function", [bc.sample, bc.sample_coupled])
@pytest.mark.parametrize(
    "wrong",
    [
        *({"certificate": value} for value in [None, 7, {"format": 2}]),
        *({"size": value} for value in [None, 8, 8.0, (8.0, 8), ("8", "8"), {8: 1, 9: 2}, b"8x8"]),
        *({"epsilon": value} for value in [None, [0.1], float("nan")]),
        *({name: value} for name in ["seed", "workers"] for value in ["1", 1.5, True]),
        *({name: "no"} for name in ["check", "progress", "lam"]),
    ],
    ids=str,
)
def test_wrong_types_are_bad_input(function, wrong):
    with pytest.raises(bc.InputError):
        function(**{"certificate": proved(bc.colourings(9), "1x1"), "size": "8x8"} | wrong)


def test_the_distance_is_the_one_asked_for():
    drawn = bc.sample(proved(bc.colourings(7), "2x2"), "8x8", "1e-30")
    theorem = drawn.request.theorem
    assert 64 * theorem.rate**drawn.request.steps <= drawn.distance == Fraction(1, 10**30)


def test_a_range_needs_a_lambda_in_it():
    result = bc.verify_interval("hard-core", "1/100..1/5", "1x1", runner=bc.Runner(1, cache=False))
    for lam, cause in [(None, "choose one"), ("1/4", "not about")]:
        with pytest.raises(bc.InputError, match=cause):
            bc.sample(result, "8x8", lam=lam)
    assert 0.005 < bc.sample(result, "200x200", lam="1/100", seed=0).spins.mean() < 0.012


def test_only_a_check_makes_it_checked(tmp_path):
    result = proved(bc.ising("11/10"), "1x1", lattice="square")
    assert "not checked" in str(bc.sample(result, "4x4"))
    assert bc.sample(result, "4x4", check=True, workers=1).to_json()["checked"]
    forged = json.loads(result.to_bytes())
    forged["problem"]["model"]["interaction"] = [["9", "1"], ["1", "9"]]
    (tmp_path / "forged.json").write_text(json.dumps(forged))
    with pytest.raises(bc.RunError, match="rejects"):
        bc.sample(tmp_path / "forged.json", "4x4", check=True, workers=1)
    with pytest.raises(bc.RunError, match="false"):
        bc.sample_coupled(tmp_path / "forged.json", "6x6", seed=0)


def test_an_interrupt_stops_a_long_run(seven, tmp_path):
    words = ["sample", seven, "--size", "4000x4000", "--eps", "1e-90", "-o", "a.npy", "--progress"]
    with subprocess.Popen(
        [sys.executable, "-m", "blockcoupling", *words],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stderr.read(1)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
    assert not (tmp_path / "a.npy").exists()


@pytest.mark.parametrize("criterion", ["influence", "random"])
@pytest.mark.parametrize("sites", [[0, 1, 2, 3], [1, 3]])
def test_the_certified_coupling_has_both_laws_and_keeps_its_budgets(criterion, sites):
    result = proved(bc.potts(3, "3/4", 2), "2x2", criterion=criterion, boundary="free")
    problem, upper = result.problem, result.by_position("upper")
    shape, shift = ((4, 4), (1, 1)) if len(sites) == 4 else ((4, 2), (1, -1))
    grids = np.random.default_rng(0).integers(3, size=(*shape, 1))[None].repeat(2, 0)
    grids[1, 0, shift[1] + 1] = (grids[0, 0, shift[1] + 1] + 1) % 3
    grids[1, 2, shift[1] + 2] = (grids[0, 2, shift[1] + 2] + 2) % 3
    rim = [(r + shift[0], c + shift[1], 0) for r, c, _ in problem.task.geometry.boundary]
    first, second = ([int(grid[z]) if z[1] >= 0 else 64 for z in rim] for grid in grids)
    coupling = ExactCoupling(Chain(problem, shape), upper, 1)
    own = [0 if j in sites else 64 for j in range(4)]
    pairs = np.array([coupling.move(0, own + first, own + second) for _ in range(1500)])
    block = [
        (problem.task.sites[j][0] + shift[0], problem.task.sites[j][1] + shift[1], 0) for j in sites
    ]
    for which, grid in enumerate(grids):
        assert p_value(pairs[:, which], law_of(problem, shape, block, grid)) > 1e-3
    rates = (pairs[:, 0] != pairs[:, 1]).mean(axis=0)
    budgets = np.array(upper, float)[np.not_equal(first, second)].sum(axis=0)
    assert rates.sum() > 0
    assert (
        np.all(rates < budgets[sites] + 0.02)
        if criterion == "influence"
        else rates.sum() < budgets[0] + 0.03
    )


@pytest.mark.parametrize("criterion", ["influence", "tiling", "random"])
def test_disagreement_stays_under_the_bound(criterion):
    result = proved(bc.hard_core("1/3"), "2x2", criterion=criterion)
    found = bc.sample_coupled(result, "6x8", runs=8, seed=0)
    assert found.bound_applies and found.bound[0] >= 48 and found.bound[-1] <= 0.01
    assert (found.disagreements.mean(axis=0) <= found.bound).all()
    assert None not in found.meeting_times


def test_shared_random_numbers_claim_no_bound(seven, capsys, tmp_path):
    assert (
        main(["sample", seven, "--size", "100x100", "--coupled", "--seed", "0", "-o", "a.svg"]) == 0
    )
    text = " ".join(capsys.readouterr().out.split())
    assert "met in 1 of 1" in text and "does not apply" in text
    assert "for another coupling" in (tmp_path / "a.svg").read_text()
