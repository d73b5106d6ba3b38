"""`compare`: from its arguments to the kind of comparison that they ask for."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from tsnewidget.inputs import Table
from tsnewidget.inputs.encodings.affinities import with_network
from tsnewidget.parameters.rules import Choice
from tsnewidget.widget.attributes import pop_own, takes_keywords
from tsnewidget.widget.compare.comparison import Comparison
from tsnewidget.widget.compare.embedding_comparison import EmbeddingComparison
from tsnewidget.widget.compare.embeddings import MOST_STEPS, read_embeddings
from tsnewidget.widget.compare.sequence import MapSequence
from tsnewidget.widget.compare.variants import MOST_MAPS, lists_in, variants
from tsnewidget.widget.teaching.playground import NO_DATA, choose, pop_chosen


@takes_keywords(playground=True)
def compare(X: Any = NO_DATA, y: Any = None, *, sequence: bool = False, **keywords: Any) -> Any:
    """Run linked maps side by side: one for each value of a parameter, or for each embedding in a dict.

    >>> c = compare(X, perplexity=[5, 30, 100], color=labels)
    >>> compare({"before": A, "after": B})
    >>> compare({f"epoch {n}": H for n, H in enumerate(activations)}, sequence=True)
    >>> compare(dataset="rings", perplexity=[5, 30, 250])

    It takes the keywords of `TSNEWidget`, and with no `X` the playground's data. Several lists give every
    combination, up to 12 maps. Each map has the same bits as a call of its own. The maps share the colouring,
    the view, the selection and the labels, and divide the default `replay_megabytes` among them.

    In a dict, rows match by position, and indexes that disagree are refused. An embedding with just
    `n_components` columns, or a fitted estimator, is taken for a ready map and is not run. At rest the maps
    are turned or mirrored to match the first ready map, or else the first map, so read them after `wait()`.

    `sequence=True` takes a dict of up to 100, in order, and shows one map that moves from step to step. Each
    run starts from the map before and is turned onto it, so `init` concerns only the first. A step with the
    same values as the one before has the same map. Unless `color` is given, a row's colour is the share of
    its 10 nearest in the data that it has "kept from the step before".
    """
    if "embedding" in keywords:
        raise TypeError('compare takes maps that exist as a dict: compare({"UMAP": U, "t-SNE": Y}).')
    if Choice((False, True))("sequence", sequence) and not isinstance(X, Mapping):
        raise TypeError('A sequence is a dict, in order: compare({"first": A, "then": B}, sequence=True).')
    if X is NO_DATA and "affinities" in lists_in(X, keywords):
        raise ValueError(
            'To compare networks, give them as a dict: compare({"a": A, "b": B}, affinities="precomputed").'
        )
    if X is NO_DATA:
        X, keywords = with_network(X, keywords)
    chosen, choice = pop_chosen(keywords, has_data=X is not NO_DATA), None
    labels, settings, autostart = pop_own(y, keywords)
    if X is NO_DATA:
        for name in lists_in(X, chosen):
            raise ValueError(f"Linked maps show the same data, so {name} takes one value, and no list.")
        choice = choose(**chosen)
        X, labels = choice.drawn(labels)

    if isinstance(X, Mapping):
        embeddings = read_embeddings(X, keywords, labels, MOST_STEPS if sequence else MOST_MAPS)
        _warn_of_changes(each.given.table for each in embeddings.values())
        made: Any = (MapSequence if sequence else EmbeddingComparison)(embeddings, settings)
    else:
        listed, states = variants(X, keywords, labels)
        _warn_of_changes(state.table for state in states)
        made = Comparison(states, settings, listed, choice and choice.described(states[0]))
    return made.start() if autostart else made


def _warn_of_changes(tables: Iterable[Table]) -> None:
    for changes in dict.fromkeys(table.changes for table in tables if table.changes):
        warnings.warn(changes, stacklevel=3)
