"""The report, in a real browser."""

import shutil

import pytest
from helpers import needs_ros, swarm

from swarm.bags import report
from swarm.bags.recording import Recording

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
HOSTILE = '<img src=x onerror="document.title=1">'

pytestmark = needs_ros


@pytest.fixture
def page():
    if not BROWSER:
        pytest.skip("neither chromium nor google-chrome is on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=BROWSER)
        yield browser.new_context(offline=True).new_page()
        browser.close()


def picture(page):
    return page.evaluate("document.getElementById('arena').toDataURL()")


def test_the_page_works_offline_and_names_stay_text(page, bag, tmp_path):
    from playwright.sync_api import expect

    named = shutil.copytree(bag, tmp_path / HOSTILE)
    recording = Recording(named)
    recording.card.settings.update({"policy": "</script>" + HOSTILE, HOSTILE: HOSTILE})
    report.write_report(recording, tmp_path / "page.html")
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())
    expect(page.locator("#clock")).to_have_text("tick 0, episode 1, step 0")
    assert page.inner_text("h1") == HOSTILE and page.locator("img").count() == 0

    first = picture(page)
    page.locator("#time").fill("9")
    expect(page.locator("#clock")).to_contain_text("tick 9,")
    assert picture(page) != first
    page.select_option("#robot", "2")
    expect(page.locator("#attention")).to_contain_text("itself")
    assert set(page.locator("#links td:nth-child(2)").all_inner_texts()) == {"2"}
    page.click("#play")
    expect(page.locator("#clock")).not_to_contain_text("tick 9,")
    assert not faults and len(requests) == 1


def digest_of(bag):
    recording = Recording(bag)
    digest = report.Digest(recording)
    for tick in recording.ticks():
        digest.add(tick)
    return digest


def test_the_loss_shown_is_the_loss_simulated(tmp_path):
    swarm("run", "coverage", "--n", 4, "--loss", 0.25, "--rate", 0, "--record", tmp_path / "bag")
    due, heard, _ = map(sum, zip(*digest_of(tmp_path / "bag").links.values(), strict=True))
    assert 1 - heard / due == pytest.approx(0.25, abs=0.04)


def test_a_long_bag_is_thinned_but_its_totals_are_whole(bag, monkeypatch):
    whole = digest_of(bag)
    monkeypatch.setattr(report, "MOST_ROBOT_TICKS", 40)
    thinned = digest_of(bag)
    assert thinned.moments == whole.moments[:: thinned.stride] and len(thinned.moments) <= 10
    assert thinned.links == whole.links
