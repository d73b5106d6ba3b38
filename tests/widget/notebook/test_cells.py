"""Cells that run again, interrupts and pictures, in a real kernel with no browser."""

import json

import pytest
from jupyter_client.manager import start_new_kernel

PRELUDE = """
import gc, json, threading, warnings, weakref
import ipywidgets, numpy as np
from tsnewidget import TSNEWidget, compare
from tsnewidget.engine.run import Run

X = np.random.default_rng(0).normal(size=(200, 5))
endless = lambda: TSNEWidget(X, max_iter=10**9)
runs = lambda: [each for each in gc.get_objects() if type(each) is Run]
with warnings.catch_warnings(action="ignore"): listed = ipywidgets.Widget.widgets
"""


class Kernel:
    def __init__(self, manager, client):
        self.manager, self._client = manager, client

    def start(self, code, **metadata):
        content = {"code": code, "silent": False, "store_history": True, "stop_on_error": False}
        message = self._client.session.msg("execute_request", content, metadata=metadata)
        self._client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def messages(self, request):
        """All that the kernel publishes until it has dealt with `request`."""
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            is_idle = message["content"].get("execution_state") == "idle"
            if is_idle and message["parent_header"].get("msg_id") == request:
                return
            yield message["msg_type"], message["content"]

    def run(self, code, **metadata):
        messages = list(self.messages(self.start(code, **metadata)))
        assert not [
            content for kind, content in messages if kind == "error" or content.get("name") == "stderr"
        ]
        return messages

    def value(self, expression):
        messages = self.run(f"print(json.dumps({expression}))")
        return json.loads("".join(content["text"] for kind, content in messages if kind == "stream"))


@pytest.fixture(scope="module")
def _kernel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        manager, client = start_new_kernel(startup_timeout=120)
    kernel = Kernel(manager, client)
    kernel.run(PRELUDE + "TSNEWidget(X, max_iter=1).wait().close()")
    kernel.run("gc.collect(), gc.freeze();")  # or each collection would go through all of numba and SciPy
    yield kernel
    client.stop_channels()
    manager.shutdown_kernel(now=True)


@pytest.fixture
def kernel(_kernel):
    yield _kernel
    _kernel.run("ipywidgets.Widget.close_all()\n%reset -f\n" + PRELUDE + "gc.collect();")


def test_fifty_runs_of_a_cell_leave_one_map(kernel):
    kernel.run("w = endless()\nw", cellId="a")
    widgets = kernel.value("len(listed)")
    for _ in range(50):
        kernel.run("w = endless()\nw", cellId="a")
    # The last but one may have been coming to rest when the others were collected.
    assert kernel.value("len(runs())") <= 2
    kernel.run("for each in threading.enumerate():\n if each.name == 'tsnewidget-throttle': each.join()")
    kernel.run("for each in list(listed.values()):\n if each != w and hasattr(each, 'wait'): each.wait()")
    kernel.run("del each; gc.collect()")
    assert kernel.value("[len(runs()), len(listed), w.status != 'paused']") == [1, widgets, True]


@pytest.mark.parametrize(
    ("code", "cell"),
    [
        ("endless()", {"colab": {"cell_id": "b"}}),
        ("endless(), endless()", {"cellId": "b"}),
        ("ipywidgets.HBox([endless()])", {"cellId": "b"}),
        ("ipywidgets.link((endless(), 'perplexity'), (ipywidgets.FloatSlider(), 'value'));", {"cellId": "b"}),
        ("%%capture\nendless()", {"cellId": "b"}),
        ("compare(X, perplexity=[5, 10], max_iter=10**9)", {"cellId": "b"}),
    ],
)
def test_nothing_but_a_variable_holds_a_map_whose_cell_has_run_again(kernel, until, code, cell):
    kernel.run(code, **cell)
    assert set(kernel.value("[each.status for each in listed.values() if isinstance(each, TSNEWidget)]")) <= {
        "preparing",
        "running",
    }
    assert kernel.value("len(runs())")
    kernel.run("pass", **cell)
    until(lambda: kernel.value("[gc.collect(), len(runs())][1]") == 0)


@pytest.mark.parametrize("cell", [{}, {"cellId": "inner"}])
def test_a_map_of_the_selection_goes_with_the_whole(kernel, until, cell):
    kernel.run("w = endless()\nw.selection = range(100)", cellId="whole")
    kernel.run("w.embed_selection();", **cell)
    kernel.run("pass", cellId="whole")
    assert kernel.value("w.submap.status") == "paused"
    kernel.run("del w", **cell)
    until(lambda: kernel.value("[gc.collect(), len(runs())][1]") == 0)


def test_a_map_in_a_variable_is_paused_and_can_resume(kernel):
    kernel.run("other = endless()", cellId="other")
    kernel.run("kept = TSNEWidget(X, max_iter=10**9)\nkept.step(20).wait().start()", cellId="c")
    kernel.run("pass", cellId="c")
    assert kernel.value("[kept.wait().status, other.status]") == ["paused", "running"]
    kernel.run("kept.max_iter = kept.iteration + 30\nalone = TSNEWidget(X, max_iter=kept.max_iter)")
    assert kernel.value("np.array_equal(kept.start().wait().embedding, alone.wait().embedding)")


def test_an_interrupt_ends_the_wait_and_leaves_the_run(kernel):
    request = kernel.start("w = endless()\nprint('Waiting', flush=True)\nw.wait()")
    errors = []
    for kind, content in kernel.messages(request):
        if kind == "stream":
            kernel.manager.interrupt_kernel()
        errors += [content["ename"]] if kind == "error" else []
    assert errors == ["KeyboardInterrupt"]
    kernel.run("w.max_iter = end = w.pause().iteration + 30")
    assert kernel.value("w.start().wait().iteration == end")


def test_the_picture_is_up_to_date_when_a_cell_ends(kernel):
    code = "w = TSNEWidget(X, autostart=False)\ndisplay(w)\nfor _ in range(60): w.step().wait()"
    outputs = [content for kind, content in kernel.run(code) if kind.endswith("display_data")][1:]
    # Or VS Code would build the live view anew.
    assert len({repr([sorted(each["data"]), each["metadata"]]) for each in outputs}) == 1
    pictures = [each["data"] for each in outputs]
    assert len(pictures) < 60
    assert "200 rows at iteration 60" in pictures[-1]["text/html"]
    assert pictures[-1]["image/png"] in pictures[-1]["text/html"]


def test_a_box_with_a_closed_map_leaves_the_state_that_a_reloaded_page_asks_for(kernel):
    kernel.run("box = ipywidgets.HBox([endless(), compare(X, perplexity=[5, 9])])")
    kernel.run("for each in box.children: each.close()")
    assert kernel.value("box.model_id in ipywidgets.Widget.get_manager_state()['state']")


def test_a_box_with_a_map_is_one_output_like_any_other(kernel):
    kinds = [kind for kind, _ in kernel.run("ipywidgets.VBox([endless()])")]
    assert (kinds.count("execute_result"), kinds.count("display_data")) == (1, 0)
    kernel.run("out = ipywidgets.Output()\nout.append_display_data(ipywidgets.HBox([endless()]))")
    assert "application/vnd.jupyter.widget-view+json" in kernel.value("out.outputs[0]['data']")


def test_labels_of_any_data_set_go_to_the_next_playground(kernel):
    make = "w = TSNEWidget(max_iter=5)"
    kernel.run(make, cellId="playground")
    kernel.run("w.dataset = 'rings'\nw.selection = [0]\nw.label('ring').dataset = 'noise'")
    kernel.run(make, cellId="playground")
    assert kernel.value("list(w._state.labels.columns)") == []
    kernel.run("w.dataset = 'rings'")
    assert kernel.value("w.to_frame().label[0]") == "ring"


def test_labels_go_to_the_next_widget_of_the_same_rows(kernel):
    def made(code, cell="a"):
        kernel.run(code, cellId=cell)
        return kernel.value("{name: each.text(0) for name, each in w._state.labels.columns.items()}")

    kernel.run("import pandas as pd\nframe = pd.DataFrame(X).add_prefix('f').assign(kind='old')")
    make = "w = TSNEWidget(frame, autostart=False)"
    assert made(make) == {}
    kernel.run("w.selection = [0]\nw.label('T', 'type').label('new', 'kind')")
    both = {"type": "T", "kind": "new"}
    assert made("other = TSNEWidget(frame, autostart=False)", cell="b") == both
    assert kernel.value("list(other._state.labels.columns)") == []
    # Neither a cell that fails nor one of other rows loses them.
    list(kernel.messages(kernel.start("del w\n1 / 0", cellId="a")))
    assert made("w = TSNEWidget(frame[::-1], autostart=False)") == {}
    assert made("w = TSNEWidget(frame, features=['f1', 'f2'], autostart=False)") == both
    assert kernel.value("[w.color, w._state.labels.unsaved, w.undo_label().to_frame().kind[0]]") == [
        "kind",
        True,
        "old",
    ]
    kernel.run("w.selection = [0]\nw.label('new', 'kind').close()")
    two = "TSNEWidget(frame, autostart=False)\nw = compare(frame, theta=[0.4, 0.5], autostart=False).maps[1]"
    assert made(two) == {}
    kernel.run("w.selection = [0]\nw.label('second')")
    assert made(two) == {"label": "second"}
    # The data's own column has changed meanwhile, and must show.
    kernel.run("frame['kind'] = 'newer'")
    assert made(make) == {"type": "T", "kind (earlier)": "new"}


def test_a_cell_that_runs_again_goes_on_with_its_file(kernel, tmp_path):
    def held(name):
        return kernel.value(f"[each.categories for each in read(folder / '{name}', 'labels')[0]['columns']]")

    kernel.run("import pathlib\nfrom tsnewidget.io.saving.archive import read")
    kernel.run(f"folder = pathlib.Path({str(tmp_path)!r})")
    make = "w = TSNEWidget(X + 1, autostart=False)\n"
    kernel.run(make, cellId="a")
    kernel.run("w.save(folder / 'a')")
    for row, name in enumerate("xy"):
        kernel.run(make, cellId="a")
        kernel.run(f"w.selection = [{row}]\nw.label('{name}')")
    assert held("a") == [["x", "y"]]
    # A cell that names another file leaves this one alone, and so does one that starts afresh.
    kernel.run(make + "w.selection = [2]\nw.label('z').save(folder / 'b')", cellId="a")
    kernel.run(make + "w.drop_labels().save(folder / 'c')", cellId="a")
    assert (held("a"), held("b"), held("c")) == ([["x", "y"]], [["x", "y", "z"]], [])
    # A loaded widget shows its own file, and takes only labels that are in none.
    for name in "ac":
        kernel.run(f"w = TSNEWidget.load(folder / '{name}')", cellId="a")
    assert kernel.value("list(w._state.labels.columns)") == []
    kernel.run("w = TSNEWidget(X + 1, autostart=False)\nw.selection = [0]\nw.label('new').close()")
    kernel.run("w = TSNEWidget.load(folder / 'c')", cellId="a")
    assert held("c") == [["new"]]
