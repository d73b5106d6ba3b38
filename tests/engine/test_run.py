"""A map depends on the data, the parameters and the changes by iteration, and on nothing else."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from runs import advanced, run_of
from scipy.spatial import KDTree
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.manifold import trustworthiness

from tsnewidget.engine.optimizer import workspace
from tsnewidget.engine.run import Run
from tsnewidget.parameters.declarations import Parameters

DIGITS, LABELS = load_digits(return_X_y=True)


def new_run(X=DIGITS, **given):
    return run_of(X, **{"max_iter": 320} | given)


def map_of(X=DIGITS, **given):
    return advanced(new_run(X, **given)).layout()


@pytest.fixture(scope="module")
def plain():
    return map_of(n_jobs=1)


@pytest.mark.parametrize("method", ["dual_tree", "barnes_hut", "exact"])
@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_digits_come_apart(method, n_components):
    Y = map_of(method=method, n_components=n_components, max_iter=500)
    nearest = KDTree(Y).query(Y, 2)[1][:, 1]
    assert (LABELS[nearest] != LABELS).mean() < (0.04 if n_components == 1 else 0.02)
    assert trustworthiness(DIGITS, Y) > (0.98 if n_components == 1 else 0.99)


@pytest.mark.parametrize("n_jobs", [2, 3, 7])
def test_threads_change_no_bit(plain, n_jobs):
    np.testing.assert_array_equal(map_of(n_jobs=n_jobs), plain)


@pytest.mark.parametrize("n_components", [2, 5])
def test_a_change_of_dof_gives_the_same_bits_on_any_threads_and_after_a_break(n_components):
    given = {"n_components": n_components, "early_exaggeration_iter": 100, "max_iter": 200}
    run = advanced(new_run(n_jobs=1, **given), 133)
    divergence = run.divergence()
    run.change(dof=0.6)
    resumed = Run.from_state(run.data, run.state())
    assert resumed.divergence() == divergence  # no step has used the new kernel
    Y = map_of(n_jobs=3, schedule={133: {"dof": 0.6}}, **given)
    np.testing.assert_array_equal(advanced(resumed).layout(), Y)
    assert (LABELS[KDTree(Y).query(Y, 2)[1][:, 1]] != LABELS).mean() < 0.03


def test_dual_tree_is_refused_above_three_dimensions():
    with pytest.raises(ValueError, match="1, 2 or 3 dimensions"):
        new_run(n_components=4, schedule={10: {"method": "dual_tree"}})


def test_pauses_and_readings_change_no_bit(plain):
    run, rng = new_run(), np.random.default_rng(0)
    while not run.finished:
        run.advance(int(rng.integers(1, 20)))
        run.divergence(), run.estimate_divergence(), run.gradient_error(), run.explain(5)
    np.testing.assert_array_equal(run.layout(), plain)


def test_interruptions_change_no_bit(plain):
    run, done, cut_short = new_run(), threading.Event(), 0
    run.prepare()

    def pester():
        while not done.wait(0.0005):
            run.interrupt()

    with ThreadPoolExecutor() as pool:
        pool.submit(pester)
        try:
            while not run.finished:
                wanted = 10 - run.iteration % 10
                cut_short += run.advance(wanted) < wanted
                if cut_short > 200:
                    done.set()
        finally:
            done.set()
    assert cut_short
    np.testing.assert_array_equal(run.layout(), plain)


def test_an_abandoned_preparation_is_taken_up_again(plain):
    run, patience = new_run(), 0
    while run.iteration == 0:
        patience += 1
        reports = iter(range(patience))
        with contextlib.suppress(StopIteration):
            run.advance(1, lambda stage, fraction, reports=reports: next(reports))
    assert patience > 2
    np.testing.assert_array_equal(advanced(run).layout(), plain)


def test_running_out_of_room_changes_no_bit(plain, monkeypatch):
    monkeypatch.setattr(workspace, "_FIRST_WALK_ROOM", 20)
    monkeypatch.setattr(workspace, "_POINTS_PER_NODE", 1000)
    np.testing.assert_array_equal(map_of(), plain)


def test_runs_side_by_side_change_no_bit(plain):
    with ThreadPoolExecutor(8) as pool:
        for layout in pool.map(lambda _: map_of(), range(8)):
            np.testing.assert_array_equal(layout, plain)


def test_live_changes_equal_a_schedule_and_replay(plain):
    schedule = {
        40: {"perplexity": 60},
        100: {"method": "exact", "early_exaggeration": 4},
        103: {"method": "barnes_hut", "theta": 0.8},
        260: {"perplexity": 10, "method": "auto", "exaggeration": 2, "learning_rate": 100},
    }
    run = new_run(schedule={100: {"theta": 0.3}})
    for iteration, changes in schedule.items():
        advanced(run, iteration).change(**changes)
    steered = advanced(run).layout()
    assert run.changes == schedule
    assert run.perplexity == 10
    assert not np.array_equal(steered, plain)
    np.testing.assert_array_equal(map_of(schedule=schedule | {100: schedule[100] | {"theta": 0.3}}), steered)
    np.testing.assert_array_equal(advanced(Run(run.data, run.replay())).layout(), steered)


@pytest.mark.parametrize("change", [{"theta": 0.2}, {"exaggeration": 4}, {"method": "barnes_hut"}])
def test_only_a_new_perplexity_needs_new_edges(change):
    run, stages = advanced(new_run(), 270), []
    run.change(**change)
    assert (run.advance(10, lambda stage, _: stages.append(stage)), stages) == (10, [])


@pytest.mark.parametrize("at", [0, 37, 270, 320])
def test_a_state_put_back_goes_on_to_the_same_bits(at):
    run = advanced(new_run(schedule={280: {"theta": 0.7}}), at)
    run.change(perplexity=40)
    state, paused = run.state(), run.layout()
    finished = advanced(run).layout()
    resumed = Run.from_state(new_run().data, Run.from_state(run.data, state).state())
    np.testing.assert_array_equal(resumed.layout(), paused)
    np.testing.assert_array_equal(advanced(resumed).layout(), finished)
    assert (resumed.changes, resumed.replay().schedule) == (run.changes, run.replay().schedule)


def test_extra_iterations_count_from_the_last_change():
    run = advanced(new_run())
    for at, perplexity in [(320, 31), (400, 35), (500, 40)]:
        advanced(run, at).change(perplexity=perplexity)
    assert advanced(run).iteration == 750


def test_a_finished_map_carries_on_and_a_restart_takes_that_back():
    run = advanced(new_run())
    run.change(perplexity=45)
    assert (run.values["max_iter"], run.finished, run.steered) == (570, False, True)
    carried_on = advanced(run).layout()
    np.testing.assert_array_equal(advanced(Run(run.data, run.replay())).layout(), carried_on)
    run.restart()
    assert (run.iteration, run.values["max_iter"], run.steered) == (0, 320, False)
    np.testing.assert_array_equal(advanced(run).layout(), map_of(perplexity=45))


def test_a_change_that_changes_nothing_adds_nothing():
    run = advanced(new_run())
    run.change(perplexity=30, theta=0.5, early_exaggeration=4)
    assert run.finished
    run.change(early_exaggeration_iter=400)
    assert run.values["max_iter"] == 650


def test_a_dropped_step_leaves_the_map_that_replay_gives(monkeypatch):
    run = advanced(new_run(), 50)
    with monkeypatch.context() as patch:
        patch.setattr(workspace.Workspace, "take", lambda *_: 0)
        assert run.advance(1) == 0
    np.testing.assert_array_equal(advanced(Run(run.data, run.replay())).layout(), run.layout())


def test_a_change_before_the_first_step_outranks_the_schedule():
    run = new_run(schedule={0: {"perplexity": 5}})
    run.change(perplexity=12)
    np.testing.assert_array_equal(advanced(Run(run.data, run.replay())).layout(), map_of(perplexity=12))


def test_divergence_ignores_a_perplexity_that_no_step_used():
    unused = advanced(new_run(schedule={320: {"perplexity": 5}}))
    assert unused.divergence() == advanced(new_run()).divergence()


def test_more_iterations_continue_and_fewer_finish(plain):
    run = advanced(new_run(max_iter=100))
    run.change(max_iter=1000)
    advanced(run, 320).change(max_iter=10)
    assert (run.finished, run.iteration) == (True, 320)
    np.testing.assert_array_equal(run.layout(), plain)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"perplexity": 1797}, "Use 1796 or less"),
        ({"theta": -1}, "from 0 to 1"),
        ({"theta": 0.2, "max_iter": 0.5}, "whole number from 1"),
        ({"exaggeration": np.nan}, "out of range"),
        ({"method": "fft"}, "'barnes_hut'"),
        ({"metric": "cosine"}, "cannot change during a run"),
    ],
)
def test_a_refused_change_leaves_the_run_as_it_was(plain, changes, message):
    run = advanced(new_run(), 100)
    with pytest.raises(ValueError, match=message):
        run.change(**changes)
    assert not run.steered
    np.testing.assert_array_equal(advanced(run).layout(), plain)


@pytest.mark.parametrize(
    ("wrong", "right"), [("angle", "theta"), ("n_iter", "max_iter"), ("perplexty", "perplexity")]
)
def test_an_unknown_keyword_names_the_nearest(wrong, right):
    with pytest.raises(TypeError, match=f"Did you mean '{right}'"):
        Parameters(**{wrong: 1})


def test_a_sibling_shares_the_search_and_gives_the_map_it_gives_alone():
    first = advanced(new_run(perplexity=70))
    second = Run(first.data, Parameters(perplexity=8, max_iter=320), first.cache)
    np.testing.assert_array_equal(advanced(second).layout(), map_of(perplexity=8))


@pytest.mark.parametrize(
    "X",
    [
        np.random.default_rng(0).uniform(size=(1000, 100)),
        make_blobs(1200, 20, centers=20, center_box=(-100, 100), random_state=0)[0],
        make_blobs(1200, 20, centers=3, center_box=(-100, 100), random_state=0)[0],
        np.unique(load_iris().data, axis=0),
    ],
    ids=["noise", "many groups", "few groups", "iris"],
)
def test_exaggeration_fuses_no_points(X):
    # It shrinks noise, and groups without ties, below what float32 can tell apart.
    Y = map_of(X, max_iter=1000)
    assert len(np.unique(Y, axis=0)) == len(X)
    assert np.median(KDTree(Y).query(Y, 2)[0][:, 1]) > 0.05
