"""Keywords explain themselves, and a wrong one gets a true answer."""

import dataclasses
import inspect
import pickle
import pydoc

import numpy as np
import pytest
from IPython.core.completer import IPCompleter, provisionalcompleter
from IPython.core.interactiveshell import InteractiveShell
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from tsnewidget import TSNE, TSNEWidget
from tsnewidget.parameters.declarations import DECLARATIONS, NAMES
from tsnewidget.parameters.suggestions import refuse_unknown


@pytest.mark.parametrize("kind", [TSNE, TSNEWidget])
@pytest.mark.filterwarnings("ignore:Widget.*is deprecated")  # pydoc reads every attribute
def test_help_explains_every_keyword(kind):
    text = " ".join(pydoc.render_doc(kind, renderer=pydoc.plaintext).replace("|", " ").split())
    keywords = inspect.signature(kind).parameters
    for name, declared in DECLARATIONS.items():
        assert keywords[name].default == declared.default
        meaning = " ".join(declared.help.split())
        assert f"{name} : {declared.rule.valid}, default={declared.default!r} {meaning}" in text


@pytest.mark.parametrize("use_jedi", [True, False])
@pytest.mark.parametrize("kind", [TSNE, TSNEWidget])
def test_tab_completes_a_keyword(kind, use_jedi):
    shell = InteractiveShell(user_ns={})
    completer = IPCompleter(shell, {"Kind": kind, "X": 0}, use_jedi=use_jedi)
    with provisionalcompleter():
        offers = [offer.text for offer in completer.completions("Kind(theta=0, perpl", 19)]
    assert offers == ["perplexity="]


@pytest.mark.parametrize(
    ("keyword", "known", "answer"),
    [
        ("hue", [*NAMES, "color"], "Did you mean 'color'"),
        ("c", [*NAMES, "color"], "Did you mean 'color'"),
        ("labels", NAMES, r"TSNEWidget\(X, color="),
        ("color", NAMES, r"TSNEWidget\(X, color="),
        ("stop_early_exag_iter", NAMES, "Did you mean 'early_exaggeration_iter'"),
        ("min_grad_norm", NAMES, "no early stopping"),
        ("n_neighbors", NAMES, "Set perplexity"),
        ("max_grad_norm", NAMES, "not clipped"),
        ("neighbours", NAMES, "Did you mean 'neighbors'"),
        ("Theta", NAMES, "Did you mean 'theta'"),
        ("thet", NAMES, "Did you mean 'theta'"),
        ("height", NAMES, "There are n_components, perplexity"),
        ("state", NAMES, "There are n_components, perplexity"),
    ],
)
def test_a_wrong_keyword_is_answered(keyword, known, answer):
    with pytest.raises(TypeError, match=answer):
        refuse_unknown([keyword], known)


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class AsADataclass(TSNE):
    scaler: object = None


class NamingItsKeywords(TSNE):
    def __init__(self, scaler=None, max_iter=1000):
        super().__init__(max_iter=max_iter)
        self.scaler = scaler


class PassingKeywordsOn(TSNE):
    def __init__(self, scaler=None, **keywords):
        super().__init__(**keywords)
        self.scaler = scaler


@pytest.mark.parametrize("kind", [AsADataclass, NamingItsKeywords, PassingKeywordsOn])
def test_a_subclass_may_have_a_keyword_of_its_own(kind, blobs):
    model = clone(kind(scaler=StandardScaler(), max_iter=7)).set_params(scaler__with_std=False)
    assert (model.max_iter, model.scaler.with_std) == (7, False)
    assert "with_std=False" in repr(model)
    model = pickle.loads(pickle.dumps(model.set_params(max_iter=9).fit(blobs[0])))
    assert (type(model), model.scaler.with_std) == (kind, False)
    assert np.array_equal(model.embedding_, TSNE(max_iter=9).fit_transform(blobs[0]))
    with pytest.raises(TypeError, match="Did you mean 'scaler'"):
        model.set_params(scaller=None)
    with pytest.raises(TypeError, match="scaller"):
        kind(scaller=None)
