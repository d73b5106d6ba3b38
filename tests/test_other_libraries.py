"""A program written for scikit-learn's or openTSNE's TSNE runs, or is told what to write."""

import inspect

import numpy as np
import pytest
from sklearn import manifold
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris

from tsnewidget import TSNE

# The signature of openTSNE 1.0.4's TSNE.
OPENTSNE = {
    "n_components": 2, "perplexity": 30, "learning_rate": "auto", "early_exaggeration_iter": 250,
    "early_exaggeration": "auto", "n_iter": 500, "exaggeration": None, "dof": 1, "theta": 0.5,
    "n_interpolation_points": 3, "min_num_intervals": 50, "ints_in_interval": 1, "initialization": "pca",
    "metric": "euclidean", "metric_params": None, "initial_momentum": 0.8, "final_momentum": 0.8,
    "max_grad_norm": None, "max_step_norm": 5, "n_jobs": 1, "neighbors": "auto", "knn_kwargs": None,
    "negative_gradient_method": "auto", "callbacks": None, "callbacks_every_iters": 50, "random_state": None,
    "verbose": False,
}  # fmt: skip
SCIKIT_LEARN = {name: each.default for name, each in inspect.signature(manifold.TSNE).parameters.items()}
DIGITS = load_digits().data[:60]


@pytest.mark.parametrize("theirs", [SCIKIT_LEARN, OPENTSNE])
def test_each_keyword_works_or_is_answered(theirs):
    ours = TSNE().get_params()
    for name in theirs.keys() - ours.keys():
        with pytest.raises(TypeError, match=r"Did you mean '\w+'\?|Leave it out|use `schedule`"):
            TSNE(**{name: theirs[name]})
    Y = TSNE(**{name: theirs[name] for name in theirs.keys() & ours.keys()}).fit_transform(DIGITS)
    assert manifold.trustworthiness(DIGITS, Y) > 0.95


def test_a_value_that_differs_is_answered():
    with pytest.raises(TypeError, match="write max_iter=750"):
        TSNE(n_iter=500)
    with pytest.raises(ValueError, match="For 'exact', write 'brute'"):
        TSNE(neighbors="exact").fit(DIGITS)
    with pytest.raises(ValueError, match="the wide one as global_perplexity"):
        TSNE(perplexity=[10, 50]).fit(DIGITS)


def test_n_components_may_come_first():
    assert clone(TSNE(3, perplexity=5)).get_params() == TSNE(n_components=3, perplexity=5).get_params()


@pytest.mark.parametrize("X", [DIGITS, load_iris().data, np.tile(DIGITS[:20], (3, 1))])
def test_the_perplexity_may_be_all_other_rows(X):
    model = TSNE(2, perplexity=len(X) - 1).fit(X)
    assert model.perplexity_ == len(X) - 1
    assert manifold.trustworthiness(X, model.embedding_) > 0.85
    with pytest.raises(ValueError, match="or less"):
        TSNE(perplexity=len(X)).fit(X)


@pytest.mark.parametrize(("exaggeration", "early", "late"), [(None, 12, 1), (4, 12, 4), (20, 20, 20)])
def test_the_exaggerations_of_opentsne(exaggeration, early, late):
    theirs = TSNE(early_exaggeration="auto", exaggeration=exaggeration).fit_transform(DIGITS)
    assert np.array_equal(theirs, TSNE(early_exaggeration=early, exaggeration=late).fit_transform(DIGITS))


@pytest.mark.parametrize("optimizer", ["classic", "multiscale"])
def test_a_step_too_large_for_few_rows_does_no_more_harm_than_in_scikit_learn(optimizer):
    def mean_cost(kind, seeds, **keywords):
        models = (
            kind(perplexity=30, learning_rate=50, random_state=seed, **keywords) for seed in range(seeds)
        )
        return np.mean([model.fit(DIGITS).kl_divergence_ for model in models])

    theirs = mean_cost(manifold.TSNE, 4, method="exact", init="random")
    assert mean_cost(TSNE, 12, optimizer=optimizer) < 1.15 * theirs
