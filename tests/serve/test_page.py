import json
import shutil
import time
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from tests.serve.peers import eventually
from tests.serve.stand_in import AT_ATM, HEADER, ZONES, lines, record
from tests.serve.test_hands import hands_after

from geovis_edge.formats.zones import read_zones
from geovis_edge.serve.history.store import Store
from geovis_edge.simulation.lobby import simulate_lobby

CHROMIUM = shutil.which("chromium")
MARKUP = "<b>&amp;</b>"
DOOR = '[cameras.door]\nsource = "empty.jsonl"\nzones = "zones.json"\n'
HAS_COLOUR = """(canvas, [r, g, b]) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return data.some((_, i) => i % 4 == 0 && data[i] == r && data[i + 1] == g && data[i + 2] == b);
}"""


@pytest.fixture(scope="module")
def browser(require):
    require(CHROMIUM, "chromium is missing; run .ci/install-serve-tools")
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1200, "height": 800}, timezone_id="UTC") as context:
        page, errors, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and errors.append(m.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
        assert not errors
        assert all(url.startswith("http://127.0.0.1:") for url in urls)


def drag(page, start, end):
    area = page.locator("#editor").bounding_box()
    for (x, y), button in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"], steps=2)
        button()


def test_live_tiles_draw_skeletons_and_show_names_as_text(page, start, tmp_path):
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 60, {MARKUP: AT_ATM})]))
    (tmp_path / "dead.jsonl").write_text(HEADER)
    (tmp_path / "zones.json").write_text(json.dumps({"zones": [{**ZONES[0], "name": MARKUP}]}))
    service = start(
        f'cameras.door = {{source = "user.jsonl", zones = "zones.json"}}\n'
        f'cameras."{MARKUP}" = {{source = "dead.jsonl", timeout = 0.1}}'
    )
    page.goto(service.url)
    expect(page.locator("figcaption > *")).to_have_text(
        ["door", f"1 person, in use: {MARKUP}", MARKUP, "offline"]
    )
    expect(page.locator("#problems")).to_contain_text(f"camera '{MARKUP}': offline")
    using = [0xFD, 0x9A, 0x44]
    assert page.locator("figure canvas").first.evaluate(HAS_COLOUR, using)
    assert not page.locator("figure canvas").last.evaluate(HAS_COLOUR, using)
    assert page.locator("b").count() == 0

    service.__exit__()
    expect(page.locator("#problems")).to_have_text("The service does not answer.")
    expect(page.locator("figcaption span").first).to_have_text("offline")


def test_zones_are_moved_resized_drawn_renamed_and_saved(page, start, tmp_path):
    Image.new("RGB", (64, 48), (10, 90, 30)).save(tmp_path / "still.png")
    page.goto(start(DOOR + 'still = "still.png"').url + "/#zones")
    eventually(lambda: page.locator("#editor").evaluate(HAS_COLOUR, [10, 90, 30]))
    drag(page, (0.25, 0.4), (0.35, 0.3))
    drag(page, (0.8, 0.5), (0.9, 0.7))
    drag(page, (0.2, 0.9), (0.1, 0.6))
    names = page.get_by_label("Zone name")
    names.last.fill("atm")
    page.click("#save-zones")
    expect(page.locator("#zone-note")).to_contain_text('Not saved: two zones are named "atm"')
    names.last.fill(MARKUP)
    page.click("#save-zones")
    expect(page.locator("#zone-note")).to_have_text("Saved.")
    assert {zone.name: zone.box for zone in read_zones(tmp_path / "zones.json")} == {
        "atm": pytest.approx((0.3, 0.2, 0.4, 0.4), abs=0.005),
        "desk": pytest.approx((0.7, 0.3, 0.9, 0.7), abs=0.005),
        MARKUP: pytest.approx((0.1, 0.6, 0.2, 0.9), abs=0.005),
    }
    page.get_by_role("button", name="Delete").first.click()
    expect(names).to_have_count(2)
    page.click("#revert-zones")
    expect(names).to_have_count(3)


def test_suggested_zones_can_be_added(page, start):
    service = start('cameras.door.source = "empty.jsonl"')
    door = service.cameras["door"]
    eventually(lambda: door.online)
    door.hands = hands_after(simulate_lobby(3, 900, 10, machines=2).clip, 16 << 20)
    suggested = door.hands.survey()["suggested"]
    page.goto(service.url + "/#zones")
    expect(page.locator("#hands-note")).to_contain_text(f"(dashed): {len(suggested)}")
    page.click("#add-suggested")
    page.click("#save-zones")
    expect(page.locator("#zone-note")).to_have_text("Saved.")
    assert door.zones == suggested


def test_the_history_behind_a_token_is_filtered_paged_and_downloaded(page, start, tmp_path):
    now = time.time()
    with closing(Store(tmp_path / "geovis.db")) as store:
        store.write(record(n, start_time=now) for n in range(120))
        store.write([record(2**53 + 1, start_time=4e9, target=MARKUP)])
    token = "correct-horse-battery"
    page.goto(start(f'http.port = 0\nhttp.token = "{token}"\n{DOOR}').url + "/#events")
    for given, problem in (("wrong", "The token is wrong."), (token, "")):
        page.get_by_label("Token").fill(given)
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator("#problems")).to_have_text(problem)
    rows = page.locator("#event-rows tr")
    expect(rows).to_have_count(100)
    page.click("#older")
    expect(rows).to_have_count(121)
    page.locator("[name=after]").fill("2096-10-02T07:06")
    expect(rows).to_have_count(1)
    expect(rows.locator("td")).to_contain_text(["10.0", str(2**53 + 1), MARKUP, "finished"])
    with page.expect_download() as download:
        page.click("#download")
    _header, row = download.value.path().read_text("utf-8").splitlines()
    assert MARKUP in row


def test_a_page_of_another_origin_can_neither_read_nor_write(page, start, receiver, tmp_path):
    url = start(DOOR).url
    page.goto(receiver.url)
    outcomes = page.evaluate(
        """(url) => Promise.allSettled([
          fetch(`${url}/api/events`),
          fetch(`${url}/api/events`, { mode: "no-cors" }),
          fetch(`${url}/api/zones?camera=door`, { method: "PUT", body: '{"zones": []}' }),
          fetch("/"),
        ]).then((results) => results.map((result) => result.status))""",
        url,
    )
    assert outcomes == ["rejected"] * 3 + ["fulfilled"]
    assert len(read_zones(tmp_path / "zones.json")) == 2
