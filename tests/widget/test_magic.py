import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config


@pytest.fixture
def tsne(blobs, tmp_path):
    no_history = Config({"HistoryManager": {"enabled": False}})
    names = {"X": blobs[0], "labels": blobs[1]}
    shell = InteractiveShell(user_ns=names, ipython_dir=str(tmp_path), config=no_history)
    shell.run_line_magic("load_ext", "tsnewidget")
    return lambda line: shell.find_line_magic("tsne")(line, local_ns=shell.user_ns)


@pytest.mark.parametrize(
    "line",
    [
        "X[:60] perplexity=12 schedule={5: {'theta': 0.2}} color=labels[:60] autostart=False",
        "X[:60, :] * 2,  perplexity = 4 * 3, schedule={5: dict(theta=0.2)} autostart=False",
    ],
)
def test_passes_its_arguments_on(tsne, line):
    widget = tsne(line)
    assert (widget.embedding.shape, widget.perplexity, widget.schedule) == ((60, 2), 12, {5: {"theta": 0.2}})
    widget.close()


def test_says_what_it_cannot_read(tsne):
    with pytest.raises(UsageError, match=r"perplexity=\("):
        tsne("X perplexity=(")
