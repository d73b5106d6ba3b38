import os
import pickle
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from tsnewidget import TSNE
from tsnewidget.engine.run import Run
from tsnewidget.parameters.declarations import NAMES, PAPER


def cannot_apply(estimator):
    if estimator.metric == "precomputed":
        return {"check_estimators_nan_inf": "its NaN matrix is not square, and the shape is reported first"}
    return {}


@estimator_checks.parametrize_with_checks(
    [TSNE(), TSNE(metric="precomputed")], expected_failed_checks=cannot_apply
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
    ],
)
def test_scikit_learns_checks_of_output_names(check):
    check("TSNE", TSNE(max_iter=20))


def test_in_a_pipeline(blobs):
    pipeline = make_pipeline(StandardScaler(), TSNE(max_iter=300), KNeighborsClassifier())
    assert cross_val_score(pipeline, *blobs, cv=3).min() > 0.95


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_in_a_column_transformer_that_hands_it_a_label_too(blobs, output):
    X = pd.DataFrame(blobs[0], columns=list("abcdefgh")).assign(label="text")
    step = make_column_transformer((TSNE(max_iter=5), ["a", "b", "label"])).set_output(transform=output)
    assert list(step.fit_transform(X).columns) == ["tsne__tsne0", "tsne__tsne1"]
    assert step.transform(X[:3]).shape == (3, 2)


def test_the_learning_rate_is_reported_in_the_units_of_the_keyword(blobs):
    assert TSNE(learning_rate=120, max_iter=5).fit(blobs[0]).learning_rate_ == 120
    settings = {"optimizer": "classic", "early_exaggeration_iter": 0, "max_iter": 20}
    automatic = TSNE(**settings).fit(blobs[0])
    given = TSNE(**settings, learning_rate=automatic.learning_rate_).fit(blobs[0])
    assert np.array_equal(automatic.embedding_, given.embedding_)


def test_a_frame_keeps_its_index_and_is_matched_by_name(blobs):
    X = pd.DataFrame(blobs[0], np.arange(300)[::-1] // 2, list("abcdefgh")).assign(label="text")
    model = TSNE(max_iter=20).set_output(transform="pandas")
    Y = model.fit_transform(X)
    assert (list(Y.columns), list(model.feature_names_in_)) == (["tsne0", "tsne1"], list("abcdefgh"))
    assert Y.index.equals(X.index)
    assert model.transform(X.iloc[:5, ::-1]).equals(Y.iloc[:5])
    with pytest.raises(ValueError, match="no column 'c'"):
        model.transform(X.drop(columns="c"))


def test_clone_and_pickle_give_the_same_bits(blobs):
    X, new = blobs[0][::2], blobs[0][1::2]
    model = TSNE(perplexity=10, schedule={30: {"theta": 0.3}}, max_iter=60, method="dual_tree").fit(X)
    assert np.array_equal(clone(model).set_params(n_jobs=1).fit_transform(X), model.embedding_)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(new), model.transform(new))


def test_the_parameters_are_those_of_the_engine():
    assert set(TSNE().get_params()) == {*NAMES, "verbose"}
    assert TSNE.paper(perplexity=7).get_params().items() >= (PAPER | {"perplexity": 7}).items()
    for attempt in (TSNE, TSNE.paper, TSNE().set_params):
        with pytest.raises(TypeError, match="Did you mean 'theta'"):
            attempt(angle=0.3)


def exact_divergence(X, Y, perplexity):
    def row(gaps):
        def weights(log_beta):
            return (w := np.exp(-np.exp(log_beta) * gaps)) / w.sum()

        def excess(log_beta):
            return -(weights(log_beta) * np.log(weights(log_beta) + 1e-300)).sum() - np.log(perplexity)

        return weights(brentq(excess, -20, 20))

    squared, P = cdist(X, X, "sqeuclidean"), np.zeros((len(X), len(X)))
    for i, nearest in enumerate(np.argsort(squared)[:, 1 : 1 + 3 * perplexity]):
        P[i, nearest] = row(squared[i, nearest] - squared[i, nearest[0]])
    P = (P + P.T) / (2 * len(X))
    Q = 1 / (1 + cdist(Y, Y, "sqeuclidean")) - np.eye(len(X))
    return (P[P > 0] * np.log(P[P > 0] / Q[P > 0] * Q.sum())).sum()


@pytest.mark.parametrize("parameters", [{}, {"max_iter": 100}, {"theta": 0.9, "exaggeration": 3}])
def test_kl_divergence_is_that_of_the_final_map(parameters):
    X = np.random.default_rng(0).normal(load_digits().data[:700], 0.01)
    model = TSNE(**parameters).fit(X)
    assert model.kl_divergence_ == pytest.approx(exact_divergence(X, model.embedding_, 30), rel=0.005)
    assert model.n_iter_ == parameters.get("max_iter", 600)


def test_the_gradient_error_follows_theta(blobs):
    models = [TSNE(method="barnes_hut", theta=theta, max_iter=400).fit(blobs[0]) for theta in (0, 0.9)]
    exact, coarse = (model.gradient_error_.of_forces for model in models)
    assert exact < 1e-4 < coarse


def test_only_verbose_shows_a_progress_bar(blobs, capsys):
    TSNE(max_iter=70).fit(blobs[0])
    assert capsys.readouterr() == ("", "")
    TSNE(max_iter=70, verbose=True).fit(blobs[0])
    assert "70/70" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_stops_a_fit(blobs, monkeypatch):
    model = TSNE(max_iter=20).fit(blobs[0])
    before, advance = model.embedding_, Run.advance
    timer = threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT])

    def advance_and_start_the_timer(run, *arguments):
        if run.iteration == 0:
            timer.start()
        return advance(run, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "advance", advance_and_start_the_timer)
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            model.set_params(max_iter=10**7).fit(blobs[0])
        signal.signal(signal.SIGINT, handler)
    assert model.embedding_ is before
    assert np.array_equal(model.set_params(max_iter=20).fit_transform(blobs[0]), before)


def test_the_estimator_loads_no_widget_library():
    code = "import sys; from tsnewidget import TSNE; print(*{'bokeh', 'ipywidgets'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
