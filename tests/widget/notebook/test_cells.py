"""Cells that run again, interrupts and pictures, in a real kernel with no browser."""

import json
import time

import numpy as np
import pytest
from jupyter_client.manager import start_new_kernel

from tsnewidget.widget.comm.packets import pack

PRELUDE = """
import gc, json, threading, warnings, weakref
import ipywidgets, numpy as np, pandas as pd
from tsnewidget import TSNEWidget, compare
from tsnewidget.engine.run import Run

X = np.random.default_rng(0).normal(size=(200, 5))
counts = lambda w, column="label": w.to_frame().get(column, pd.Series()).value_counts().to_dict()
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
        end = time.perf_counter() + 120  # for all of them, since a running map never falls silent
        while True:
            assert time.perf_counter() < end, "The kernel hangs."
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

    def by_hand(self, request, **details):
        """What a view of `w` would send."""
        content = {"comm_id": self.value("w.model_id"), "data": {"method": "custom", "content": {}}}
        message = self._client.session.msg("comm_msg", content)
        message["buffers"] = [pack({"request": request, "id": "by hand", "details": details})]
        self._client.shell_channel.send(message)
        list(self.messages(message["header"]["msg_id"]))

    def lasso(self, rows, name=None):
        self.by_hand("select", bits=np.packbits(np.isin(range(200), rows), bitorder="little"))
        if name:
            self.by_hand("label", name=name)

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
    request = kernel.start("w = endless()\nprint(end='Waiting', flush=True)\nw.wait()")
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


@pytest.mark.parametrize("makes_the_map", [False, True])
def test_a_cell_gives_what_a_fresh_kernel_would_and_the_edits_of_others(kernel, makes_the_map):
    make = f"w = TSNEWidget(X + {2 + makes_the_map}, {{'kind': np.arange(200) % 2 + 2}}, autostart=False)\n"
    if not makes_the_map:
        kernel.run(make, cellId="map")

    def run(rows, rest=""):
        edits = "w.rename_label(2, 1, 'kind').rename_label(3, 2).label('high', 'label')"
        edits = f"w.selection = range({rows})\n{edits}"
        kernel.run(f"{make * makes_the_map}{edits}\nseen = counts(w){rest}", cellId="edits")
        assert kernel.value("counts(w, 'kind')") == {"1": 100, "2": 100}
        return kernel.value("seen")

    assert run(100) == {"high": 100}
    assert run(20) == {"high": 20}
    kernel.lasso([0, 199], "odd")
    kernel.run("w.rename_label('high', 'tall')", cellId="other")
    assert run(10) == {"tall": 9, "odd": 2}
    list(kernel.messages(kernel.start("1 / 0", cellId="edits")))
    assert run(5) == {"tall": 4, "odd": 2}
    kernel.run("w.rename_label('odd', 'even')", cellId="other")
    assert kernel.value("counts(w)") == {"high": 4, "even": 2}
    kernel.run(make * makes_the_map + "pass", cellId="edits")
    assert kernel.value("[counts(w), counts(w, 'kind')]") == [{"even": 2}, {"2": 100, "3": 100}]


def test_one_cell_may_name_one_lasso_after_another(kernel):
    kernel.run("w = TSNEWidget(X + 4, autostart=False)", cellId="map")
    for row, name in enumerate("abc"):
        kernel.lasso([row])
        kernel.run(f"w.label('{name}')", cellId="name")
    for _ in range(2):
        kernel.run("w.undo_label()", cellId="name")
    assert kernel.value("counts(w)") == {"a": 1}


def test_a_cell_that_selects_the_rows_of_a_lasso_owns_its_label(kernel):
    kernel.run("w = TSNEWidget(X + 10, autostart=False)", cellId="map")
    kernel.lasso([0, 1])
    for rows in [0, 1], [2]:
        kernel.run(f"w.selection = {rows}\nw.label('a')", cellId="name")
    assert kernel.value("counts(w)") == {"a": 1}


def test_labels_go_to_the_same_rows_and_are_offered_to_the_same_names(kernel, tmp_path):
    def made(X, cell="a"):
        kernel.run(f"w = TSNEWidget({X}, autostart=False)", cellId=cell)
        return kernel.value("[counts(w), w._store.values['labelling']['offer']]")

    path = repr(str(tmp_path / "plate1.tsne"))
    kernel.run("plate = pd.DataFrame(X + 5, [f'well {n}' for n in range(200)]).add_prefix('f')")
    made("plate")
    kernel.run(f"w.save({path})", cellId="save")
    kernel.lasso([0, 1], "T")
    assert made("plate", cell="b") == [{}, None]
    assert made("plate.reset_index(drop=True) * 2") == [{}, None]
    assert made("plate, features=['f1', 'f2']") == [{}, ["label"]]
    assert made("plate[:0:-1] * 2") == [{}, ["label"]]
    kernel.by_hand("answer_offer", accepts=True)
    assert kernel.value("w.to_frame().label.dropna().to_dict()") == {"well 1": "T"}
    kernel.lasso([0], "B")
    assert made("plate")[0] == kernel.value(f"counts(TSNEWidget.load({path}))") == {"T": 2}
    kernel.lasso([5], "T")
    assert kernel.value(f"counts(TSNEWidget.load({path}))") == {"T": 3}

    # The data's own column has changed meanwhile, and must show.
    assert made("plate.assign(label='newer')")[0] == {"newer": 200}
    assert kernel.value("counts(w, 'label (earlier)')") == {"T": 3}


def test_each_map_of_a_cell_gets_its_own_labels(kernel):
    two = """first = TSNEWidget(X + 6, autostart=False)
w = compare(X + 6, theta=[0.4, 0.5], autostart=False).maps[1]"""
    kernel.run(two, cellId="a")
    kernel.lasso([0], "second")
    kernel.run(two, cellId="a")
    assert kernel.value("[counts(first), counts(w)]") == [{}, {"second": 1}]


@pytest.mark.parametrize("makes_the_map", [False, True])
def test_a_cell_that_names_another_file_leaves_the_first_alone(kernel, tmp_path, makes_the_map):
    make = f"w = TSNEWidget(X + {7 + makes_the_map}, autostart=False)\n"
    kernel.run(f"import pathlib\nfolder = pathlib.Path({str(tmp_path)!r})")
    if not makes_the_map:
        kernel.run(make, cellId="map")
    for rows, name in (100, "a"), (50, "a"), (20, "b"):
        code = f"w.selection = range({rows})\nw.label('high').save(folder / '{name}')"
        kernel.run(make * makes_the_map + code, cellId="a")
    for rows in 100, 120:
        kernel.run(
            f"w = TSNEWidget.load(folder / 'b')\nw.selection = range({rows}, 200)\nw.label('low')", cellId="b"
        )
    held = kernel.value("[counts(TSNEWidget.load(folder / name)) for name in 'ab']")
    assert held == [{"high": 50}, {"high": 20, "low": 80}]


@pytest.mark.parametrize("lasso_first", [False, True])
@pytest.mark.parametrize("opening", ["w = new()\nw.save(path)", "w = new()", "w = TSNEWidget.load(path, Y)"])
def test_the_next_day_a_cell_repeats_nothing_that_the_file_has(kernel, tmp_path, opening, lasso_first):
    kernel.run(f"path, Y = {str(tmp_path / 'map.tsne')!r}, X + 9")
    kernel.run("new = lambda: TSNEWidget(Y, {'kind': np.arange(200) % 2 + 2}, autostart=False)")
    new_kernel = "ipywidgets.Widget.close_all()\nhandover._left.clear()"
    kernel.run(f"from tsnewidget.widget.notebook import handover\n{new_kernel}\nnew().save(path)")
    edits = "w.rename_label(2, 1, 'kind').rename_label(3, 2)\nw.selection = range(10)\nw.label('high')"
    for day in range(2):
        kernel.run(new_kernel)
        kernel.run(opening, cellId="map")
        if lasso_first and not day:
            kernel.lasso([2, 199])
            kernel.by_hand("label", name="first", column="kind")
        for again in range(2):
            kernel.run(edits, cellId="edits")
            kernel.run("w.save(path)", cellId="save")
            if not (day or again):
                kernel.lasso([0], "odd")
            expected = {"1": 95, "2": 95 - lasso_first, "high": 9, "odd": 1}
            expected |= {"first": 1} if lasso_first else {}
            assert (
                kernel.value("[counts(w, 'kind'), counts(TSNEWidget.load(path), 'kind')]") == [expected] * 2
            )


@pytest.fixture
def next_day(kernel, tmp_path):
    """Runs these cells from the top with no labels in memory, each under its id, and counts the classes."""
    kernel.run(f"path, Y = {str(tmp_path / 'map.tsne')!r}, X + 11")
    kernel.run("from tsnewidget.widget.notebook import handover")
    kernel.run("new = lambda: TSNEWidget(Y, {'label': np.arange(200) % 2 + 2}, autostart=False)")

    def next_day(**cells):
        kernel.run("ipywidgets.Widget.close_all()\nhandover._left.clear()")
        for cell, code in cells.items():
            kernel.run(code, cellId=cell)
        return kernel.value("counts(w)")

    return next_day


SAVED, LOADED = "w = new()\nw.save(path)", "w = TSNEWidget.load(path, Y)"


def labelling(rows, name):
    return f"w.selection = range({rows})\nw.label({name!r}, 'label')\n"


def test_a_repeated_renaming_reaches_rows_that_are_new(next_day):
    rename = "w.rename_label('high', 'tall');"
    next_day(top=SAVED, choose=labelling(10, "high"), rename=rename)
    assert next_day(top=SAVED, choose=labelling(20, "high"), rename=rename) == {"2": 90, "3": 90, "tall": 20}


def test_a_new_line_after_a_repeated_one_is_made_and_stays(kernel, next_day):
    first, second = labelling(4, "a"), labelling(2, "b")
    next_day(top=SAVED, edits=first + labelling(2, "c"))
    expected = {"2": 98, "3": 98, "a": 2, "b": 2}
    assert next_day(top=SAVED, edits=first + second) == expected
    kernel.run(first + second, cellId="edits")
    assert kernel.value("counts(w)") == expected


def test_the_cell_that_opens_a_file_may_gain_a_line(kernel, next_day):
    next_day(top=SAVED, edits=labelling(4, "a"))
    for opening, name in (SAVED, "b"), (LOADED, "c"):
        next_day(top=opening)
        kernel.run(f"{opening}\n{labelling(2, name)}", cellId="top")
        assert kernel.value("counts(w)") == {"2": 98, "3": 98, "a": 2, name: 2}


def test_cells_that_have_other_ids_the_next_day_repeat_nothing(kernel, next_day):
    edits = "w.rename_label(2, 1, 'label').rename_label(3, 2)\n" + labelling(4, 7)
    next_day(top=SAVED, edits=edits)
    kernel.lasso([0], 8)
    assert next_day(head=SAVED, body=edits) == {"1": 98, "2": 98, "7": 3, "8": 1}


def test_a_repeated_cell_can_be_changed_after_load(kernel, next_day):
    next_day(top=SAVED, edits=labelling(10, "a"))
    next_day(top="w = TSNEWidget.load(path, Y)", edits=labelling(10, "a"))
    kernel.run(labelling(4, "a"), cellId="edits")
    assert kernel.value("counts(w)['a']") == 4


@pytest.mark.parametrize("opening", [SAVED, "w = TSNEWidget.load(path, frame)"])
def test_a_renaming_that_was_edited_overnight_gives_its_new_name(kernel, next_day, opening):
    rename = "w.rename_label(2, {!r}, 'label').rename_label(3, 2);".format
    kernel.run("frame = pd.DataFrame(Y).add_prefix('f').assign(label=['2', '3'] * 100)")
    kernel.run("new = lambda: TSNEWidget(frame, 'label', autostart=False)")
    next_day(top=SAVED, edits=rename("T cels"))
    kernel.lasso([0], "odd")
    for name in "T cells", "T cells", "T cels":
        assert next_day(top=opening, edits=rename(name)) == {name: 99, "2": 100, "odd": 1}
        assert kernel.value("counts(TSNEWidget.load(path)) == counts(w)")


def test_a_cell_that_names_no_column_keeps_to_the_one_that_it_had(kernel, next_day):
    both = "[counts(w, 'label'), counts(w, 'type')]"
    cells = {"first": labelling(2, "a"), "second": "w.selection = range(4)\nw.label('high');"}
    cells["third"] = "w.selection = range(10)\nw.label('B', 'type');"
    for _ in range(2):
        next_day(top=SAVED, **cells)
        assert kernel.value(both) == [{"2": 98, "3": 98, "high": 4}, {"B": 10}]
    kernel.run(cells["second"].replace("4", "20"), cellId="second")
    assert kernel.value(both) == [{"2": 90, "3": 90, "high": 20}, {"B": 10}]
    kernel.run("w.color, w.selection = 'type', [50]\nw.label('high');", cellId="second")
    assert kernel.value(both) == [{"2": 99, "3": 99, "a": 2}, {"B": 10, "high": 1}]


def test_clusters_are_renamed_by_their_places_as_on_the_first_run(kernel, next_day):
    cells = {"find": "found = w.cluster(column='c')", "name": "w.rename_label(found.name[0], 'a');"}
    cells["merge"] = "w.rename_label(found.name[1:3], 'b');"
    next_day(top=SAVED, **cells)
    seen = "[found.to_json(), counts(w, 'c')]"
    first = kernel.value(seen)
    for _ in range(2):
        for cell, code in cells.items():
            kernel.run(code, cellId=cell)
        assert kernel.value(seen) == first
        next_day(top=SAVED, **cells)
        assert kernel.value(seen) == first
