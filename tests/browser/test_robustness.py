"""A view's features when a request is lost or the view goes away, and their keys among JupyterLab's own."""

from playwright.sync_api import expect


def lose_next(view, name):
    """The next request of this name fails, as it does when the connection drops."""
    view.js(f"""{{
        const send = Object.getPrototypeOf(app).request.bind(app);
        app.request = async (name, details) => {{
            if (name != "{name}") return send(name, details);
            delete app.request;
            throw new Error("Lost {name}");
        }};
    }}""")
    return view.root.get_by_role("alert").get_by_text(f"Lost {name}")


def test_the_colour_menu_and_the_timeline_outlive_a_lost_request(notebook):
    view = notebook.show("w = TSNEWidget(X, color=labels, max_iter=100).wait()\nw").rests()
    told = lose_next(view, "color_choices")
    view.click("Colour by")
    expect(told).to_be_visible()
    view.control("Column to colour by").fill("column 3")
    view.control("Column to colour by").press("Enter")
    notebook.until("w.color == 'column 3'")
    expect(told).to_be_hidden()

    told = lose_next(view, "timeline")
    view.click("Replay")
    expect(told).to_be_visible()
    notebook.execute("w.replay_megabytes = 32")
    expect(view.control("Timeline")).to_be_enabled()
    told = lose_next(view, "past_frame")
    view.control("Timeline").press("Home")
    expect(told).to_be_visible()
    view.control("Timeline").fill("50")
    view.until("app.get('held_frame')?.iteration == 50")
