"""The page in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from duract import Runs
from duract.sources import load_graph
from duract.visible import visible
from support.browser import chromium
from support.needs import program

BIG = 2**63 + 1
REFUND = ("refund", {"amount": 10})

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def context():
    with chromium(program("chromium")) as browser:
        context = browser.new_context(reduced_motion="reduce")
        context.new_page()  # each test's first tab, since a new one costs a process
        yield context


@pytest.fixture
def tab(context, server):
    """Opens a view. A script error, a breach of the policy or an outside request fails the test."""
    faults, origin, spare = [], server.address.partition("?")[0], context.pages
    listeners = {
        "weberror": lambda raised: faults.append(raised.error),
        "console": lambda said: "Policy" in said.text and faults.append(said.text),
        "request": lambda sent: origin in sent.url or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        context.on(event, listener)

    def open(view=""):
        page = spare.pop() if spare else context.new_page()
        page.set_viewport_size({"width": 1000, "height": 700})
        page.goto(f"{server.address}#/{view}")
        return page

    yield open
    for page in context.pages[1:]:
        page.close()
    context.pages[0].goto(f"{origin}static/icon.svg")  # which polls nothing
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert not faults


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_approving_from_the_inbox_carries_the_run_on(start, tab, effects):
    page = tab()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    start("a", REFUND, title="请退款")
    expect(page.locator(".card")).to_contain_text(re.compile("请退款.*Thought 1.*amount10", re.S))
    press(page, "Approve")
    expect(page.locator(".card")).to_contain_text("Finally: Refunded 10")
    assert effects() == ["(10, None)"]
    assert [(d.kind, d.by) for d in Runs().get("a").decisions] == [("approve", "ops")]
    assert "token" not in page.url
    page.reload()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()


def test_an_edit_is_checked_and_changes_no_other_value(start, tab, effects):
    extra = {"id": BIG, "2": 1.0, "1": "42", "lines": "a\r\nb\u202e"}
    start("a", ("refund", {"amount": BIG, "extra": extra}))
    page = tab("run?id=a")
    expect(page.locator(".card .args")).to_contain_text(f'"id": {BIG}, "2": 1.0, "1": "42"')
    press(page, "Edit")
    for wrong, why in ("ten", "Cannot use amount"), ("[]", "does not fit refund"):
        page.get_by_role("textbox", name="amount").fill(wrong)
        press(page, "Approve as edited")
        expect(page.get_by_role("alert")).to_contain_text(why)
    page.get_by_role("textbox", name="amount").fill(str(BIG + 2))
    page.keyboard.press("Control+Enter")
    expect(page.locator(".answer")).to_be_visible()
    expect(page.locator(".change")).to_have_text(f"amount: {BIG} → {BIG + 2}")
    assert effects() == [ascii((BIG + 2, extra))]


def test_rejecting_settling_and_answering(start, tab, effects):
    start("refund", REFUND)
    start("charge", ("charge", {}))
    start("ask", ("ask", {}))
    page = tab()
    for opens, text, sends in [
        ("Reject", "Too much", "Reject the call"),
        ("Settle", "It went through", "Settle with this result"),
        ("Answer", "周五", "Send the answer"),
    ]:
        press(page, opens)
        page.keyboard.insert_text(text)
        press(page, sends)
        expect(page.locator("form.form")).to_have_count(0)
    expect(page.locator(".gist")).to_contain_text(["Too much", "It went through", "Told '周五'"])
    assert effects() == ["charge"]


def test_two_tabs_give_one_decision_and_one_refusal(start, tab, effects):
    start("a", REFUND, REFUND)
    first, stale = tab(), tab()
    expect(stale.locator(".card")).to_be_visible()
    stale.route("**/api/inbox*", lambda route: route.abort())
    press(first, "Approve")
    expect(first.locator(".card")).to_have_count(2)
    press(stale, "Approve")
    expect(stale.locator(".card")).to_contain_text("already decided (approve by ops)")
    assert effects() == ["(10, None)"]
    assert len(Runs().get("a").decisions) == len(Runs().get("a").pending) == 1
    Runs().cancel("a")
    expect(first.locator(".card").last).to_contain_text("This call is no longer waiting")


def test_a_fork_with_another_thought_is_shown_beside_its_original(start, tab, effects):
    start("a", ("echo", {"text": "hello"}), REFUND)
    before = Runs().get("a").to_dict()
    page = tab("run?id=a")
    expect(page.locator(".graph [aria-current=true]")).to_have_text("approve")
    press(page, "Fork at step 2")
    page.get_by_role("textbox", name="Thought").fill("Only half is due.")
    press(page, "Fork and run")
    expect(page.locator("[data-side=Original]")).to_contain_text("amount10")
    expect(page.locator("[data-side=Fork]")).to_contain_text(re.compile("Only half.*amount5"))
    press(page, "Approve")
    expect(page.get_by_role("region", name="Fork")).to_contain_text("Finally: Refunded 5")
    assert effects() == ["(5, None)"]
    assert Runs().get("a").to_dict() == before


def test_markup_does_nothing(start, tab):
    markup = "<img src=x onerror=\"window.hit=1\"><script>window.hit=1</script><a href='//x'>&amp;"
    start("<i>../?#&", ("echo", {"text": markup}), title=markup)
    page = tab("runs")
    page.locator(".row").click()
    expect(page.locator(".observation")).to_have_text(markup)
    expect(page.locator("main :is(img, script, i, a[href='//x'])")).to_have_count(0)
    assert page.evaluate("window.hit") is None
    with page.expect_download() as saved:
        press(page, "JSON")
    assert json.loads(saved.value.path().read_text())["id"] == "<i>../?#&"


def test_arguments_are_whole_on_a_phone_with_every_hidden_character_marked(start, tab):
    candidates = [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0200)]
    hidden = [code for code in candidates if visible(chr(code)) != chr(code)]
    start("a", ("refund", {"amount": 1, "extra": "".join(map(chr, hidden)) + "x" * 5000 + "end"}))
    page = tab()
    page.set_viewport_size({"width": 360, "height": 700})
    value = page.locator(".card dd").last
    expect(value).to_have_text("".join(f"U+{code:04X}" for code in hidden) + "x" * 5000 + "end")
    fits = "e => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 1"
    assert value.evaluate(fits)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_pausing_resuming_and_cancelling_with_a_nested_agent(start, tab, effects):
    start("a", ("clerk", {"task": f"Inner task\n{json.dumps([REFUND])}"}), REFUND)
    page = tab("run?id=a")
    status = page.locator(".subtitle .badge")
    page.locator(".nested > summary").click()
    expect(page.locator(".nested .call")).to_contain_text("refund")
    press(page, "Pause")
    expect(status).to_have_text("paused")
    press(page, "Approve")
    expect(page.get_by_text("Paused. Resume carries it on")).to_be_visible()
    assert effects() == []
    press(page, "Resume")
    expect(page.locator(".card")).to_contain_text("step 2")
    press(page, "Cancel")
    press(page, "Cancel the run")
    expect(status).to_have_text("cancelled")
    assert effects() == ["(10, None)"]


def test_a_decision_stands_when_the_run_cannot_go_on_from_here(start, tab, shop):
    start("a", REFUND, graph=load_graph(shop))
    page = tab()
    press(page, "Approve")
    expect(page.locator(".card .notice:visible")).to_contain_text("duract resume a --agent")
    assert Runs().get("a").steps[0].calls[0].status == "approved"


def test_runs_are_searched_filtered_and_opened_by_keyboard(start, tab):
    start("one", title="查询订单")
    start("two", REFUND)
    page = tab()
    expect(page.locator(".card")).to_be_visible()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    expect(page.locator(".row code")).to_have_text(["two", "one"])
    page.keyboard.insert_text("订单")
    expect(page.locator(".row code")).to_have_text(["one"])
    press(page, "waiting")
    press(page, "Show all runs")
    expect(page.locator(".row")).to_have_count(2)
    for key in "j", "j", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".answer")).to_contain_text("Finally: nothing")
