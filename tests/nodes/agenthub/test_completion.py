"""When a task's answer counts as whole, for any order of publishing, delivery and looks."""

from hypothesis import given
from hypothesis import strategies as st

from connector.a2a.model import Content, Status, Task
from connector.nodes.agenthub.completion import Completion

WAIT = 2


def task(state, text=""):
    return Task("t", "c", Status(state), {"a": Content(text)} if text else {})


@given(st.data(), st.integers(1, 5))
def test_no_answer_is_given_before_all_of_it_has_arrived(data, chunks):
    progress = Completion("ours", None, "auto", WAIT)
    unpublished = [f"{index} " for index in range(chunks)]
    whole = "".join(unpublished)
    unpublished.insert(data.draw(st.integers(0, chunks)), "completed")
    state, stored, undelivered, asked = "working", "", [], None
    while unpublished or undelivered:
        step = data.draw(st.sampled_from(["publish", "deliver", "look"]))
        if step == "look" and asked is None:
            asked = (task(state, stored), progress.closed, 0)
        elif step == "look":
            assert progress.on_task(*asked) != 0 or progress.assembly.content().text == whole
            asked = None
        elif undelivered and (step == "deliver" or not unpublished):
            last_chunk = undelivered.pop(data.draw(st.integers(0, len(undelivered) - 1)))
            progress.on_artifact("a", last_chunk=last_chunk, now=0)
        elif (published := unpublished.pop(0)) == "completed":
            state = published
        else:
            stored += published
            undelivered.append(stored == whole)
    assert progress.on_task(task(state, stored), progress.closed, 0) == 0


def test_a_store_that_lags_behind_the_last_chunk_is_asked_again_soon():
    progress = Completion("ours", None, "auto", WAIT)
    progress.on_artifact("a", last_chunk=True, now=0)
    assert 0 < progress.on_task(task("completed"), progress.closed, 0) < 0.1
    assert progress.on_task(task("completed", "here"), progress.closed, 0.1) == 0


def test_each_chunk_after_the_final_status_starts_the_wait_again():
    progress = Completion("ours", None, "auto", WAIT)
    assert progress.on_task(task("completed"), (), 0) == WAIT
    progress.on_artifact("a", last_chunk=False, now=1.5)
    assert progress.on_task(task("completed", "some"), (), 2) == 1.5
    assert progress.on_task(task("completed", "some"), (), 3.5) == 0
