from tsnewidget.widget.throttle import Throttle, flush_all


def test_a_burst_passes_at_once_and_the_rest_become_one_later_call():
    calls = []
    throttle = Throttle(lambda: calls.append(None), interval=3600, burst=3)
    for _ in range(100):
        throttle()
    assert len(calls) == 3
    flush_all()
    flush_all()
    assert len(calls) == 4


def test_the_last_call_comes_by_itself(until):
    calls = []
    Throttle(lambda: calls.append(None), interval=0.01, burst=0)()
    assert until(lambda: calls) == [None]
