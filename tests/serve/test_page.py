import json
import re
import shutil
import time
from contextlib import closing
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from tests.serve.peers import ask, events_of, eventually
from tests.serve.stand_in import AT_ATM, HEADER, ZONES, lines, record
from tests.video.rtsp import MEDIAMTX, PASSWORD, LoopbackCamera
from tests.video.scenes import SIZE, ColourDetector, ColourPose

from geovis_edge.data.zone import Zone
from geovis_edge.formats.zones import read_layout, read_zones
from geovis_edge.serve import read_site
from geovis_edge.serve.cameras import feed
from geovis_edge.serve.cameras.hands import Hands
from geovis_edge.serve.history.store import Store
from geovis_edge.video import read_video

CHROMIUM = shutil.which("chromium")
MARKUP = "<b>&amp;</b>"
DOOR = '[cameras.door]\nsource = "empty.jsonl"\nzones = "zones.json"\n'
USED_DOOR = DOOR.replace("empty", "user") + "min_duration = 0\n"
AWAY = "The service does not answer."
DESKTOP = {"viewport": {"width": 1280, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# The page's own waits pass five times as fast. Its time limits stay.
HURRY = "const wait = setTimeout; setTimeout = (work, ms) => wait(work, ms > 400 ? ms / 5 : ms);"
on_a_phone = pytest.mark.parametrize("page", [PHONE], indirect=True, ids=["phone"])


@pytest.fixture(scope="module")
def browser(require):
    require(CHROMIUM, "chromium is missing; run .ci/install-serve-tools")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, request):
    device = getattr(request, "param", DESKTOP)
    with browser.new_context(**device, timezone_id="Asia/Tokyo", locale="en-GB") as context:
        context.add_init_script(f"{{ {HURRY} }}")
        page, errors, urls = context.new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and errors.append(m.text))
        page.on("request", lambda request: urls.append(request.url))
        yield page
        assert not errors
        assert all(re.match(r"(blob:)?http://127\.0\.0\.1:", url) for url in urls)


@pytest.fixture(autouse=True)
def _user(tmp_path):
    (tmp_path / "user.jsonl").write_text("\n".join([HEADER, *lines(0, 120, {MARKUP: AT_ATM})]))


class SlowLink:
    """Holds back the requests that fit, until the block ends."""

    def __init__(self, page, fits):
        self._page, self._fits, self._held = page, fits, []

    def __enter__(self):
        self._page.route("**/api/*", self._take)
        return self

    def __exit__(self, *_):
        self._fits = lambda _: False
        for route in self._held:
            route.continue_()
        self._page.unroute("**/api/*")

    def _take(self, route):
        self._held.append(route) if self._fits(route.request) else route.continue_()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def on_picture(page, x, y):
    area = page.locator(".handles").bounding_box()
    return {"x": area["x"] + x * area["width"], "y": area["y"] + y * area["height"]}


def drag(page, start, end):
    for place, button in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(**on_picture(page, *place), steps=2)
        button()


def save(page):
    press(page, "Save")
    expect(page.locator(".actions .note")).to_have_text("Saved.")


def near(*values):
    return pytest.approx(values, abs=0.006)


def in_tokyo(text):
    return datetime.fromisoformat(text).replace(tzinfo=ZoneInfo("Asia/Tokyo")).timestamp()


def write_history(folder, records):
    with closing(Store(folder / "geovis.db")) as store:
        store.write(records)


@pytest.mark.parametrize("page", [DESKTOP, PHONE], indirect=True, ids=["desktop", "phone"])
def test_each_view_fits_and_bears_a_slow_and_a_broken_link(page, start, tmp_path):
    write_history(tmp_path, [record(1, start_time=time.time() - 60, target=MARKUP)])
    url = start(USED_DOOR).url
    views = {
        "live": "1 person, in use: atm",
        "camera?camera=door": f"{MARKUP} using atm",
        "zones?camera=door": "Add an area",
        "events": f"doorusing{MARKUP}",
        "event?id=event1": "replay is no longer kept",
        "counts": "Longest duration",
        "setup": "user.jsonl",
        "settings?camera=door": "Add a rule",
    }
    main, banner = page.locator("main"), page.locator(".problems")
    for address, text in views.items():
        with SlowLink(page, lambda request: "overview" not in request.url):
            page.goto(f"{url}/#{address}")
            expect(main).to_contain_text("Cameras" if address == "live" else "Loading…")
            expect(main).not_to_contain_text(text)
        expect(main).to_contain_text(text)
        assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
        assert page.locator("b").count() == 0

    page.context.set_offline(True)
    for address, text in views.items():
        page.goto(f"{url}/#{address}")
        page.mouse.wheel(0, 2000)
        expect(banner).to_contain_text(AWAY)
        expect(banner).to_be_in_viewport()
        expect(main).not_to_contain_text(re.compile(f"{re.escape(text)}|Online|fetch"))
    page.context.set_offline(False)
    expect(main).to_contain_text("Add a rule")
    expect(banner).to_be_empty()


def test_among_many_cameras_those_in_need_come_first_until_the_service_hangs(page, start, tmp_path):
    (tmp_path / "dead.jsonl").write_text(HEADER)
    quiet = "".join(DOOR.replace("door", f"hall{n}") + "timeout = 99\n" for n in range(12))
    needy = (
        '[cameras.bare]\nsource = "empty.jsonl"\ntimeout = 99\n'
        f'[cameras."{MARKUP}"]\nsource = "dead.jsonl"\ntimeout = 0.1\n'
        f'{USED_DOOR}rules = [{{name = "anyone"}}]\n'
    )
    page.goto(start(quiet + needy).url)
    tiles, names = page.locator(".tile"), page.locator(".tile strong")
    expect(names).to_have_text(["door", MARKUP, "bare", *(f"hall{n}" for n in range(9))])
    expect(page.locator(".alerts")).to_have_text("Anyone at door")
    expect(tiles.nth(1)).to_contain_text(re.compile(r"No frame is coming\.Since \d"))
    expect(tiles.nth(2)).to_contain_text("without a zone")
    press(page, "Next")
    expect(names).to_have_text(["hall9", "hall10", "hall11"])
    page.get_by_label("Find a camera").press_sequentially("DOO")
    expect(names).to_have_text(["door"])
    expect(page.locator(".skeleton")).to_have_count(1)
    with SlowLink(page, lambda _: True):
        expect(page.locator(".problems")).to_contain_text(AWAY)
        expect(page.locator(".tile .badge")).to_have_text("Unknown")
        expect(page.locator(".skeleton")).to_have_count(0)


def test_zones_and_areas_are_edited_with_the_mouse_and_the_keyboard(
    page, start, tmp_path, monkeypatch
):
    suggested = [Zone("a", (0.5, 0.1, 0.6, 0.2)), Zone("b", (0.05, 0.1, 0.1, 0.2))]
    monkeypatch.setattr(Hands, "survey", lambda _: {"suggested": suggested, "heat": []})
    Image.new("RGB", (64, 48)).save(tmp_path / "still.png")
    service = start(DOOR + 'still = "still.png"')
    eventually(lambda: service.cameras["door"].online)
    page.goto(service.url + "/#zones")
    expect(page.locator(".scene img")).to_have_js_property("naturalWidth", 64)
    drag(page, (0.25, 0.4), (0.35, 0.3))
    drag(page, (0.41, 0.41), (0.46, 0.51))
    drag(page, (0.2, 0.9), (0.1, 0.6))
    page.get_by_label("Name of the zone").last.fill("atm")
    press(page, "Save")
    expect(page.locator(".actions")).to_contain_text('Not saved. Two zones are named "atm"')
    page.get_by_label("Name of the zone").last.fill(MARKUP)
    press(page, "Take Suggestion 2")
    press(page, "Delete desk")
    page.keyboard.press("Control+z")

    page.get_by_role("button", name="Add an area").press("Enter")
    for key in ("Shift+ArrowRight", "Tab", "Shift+ArrowUp", "Tab", "Delete"):
        page.keyboard.press(key)
    drag(page, (0.55, 0.9), (0.55, 0.95))
    save(page)
    zones, [area] = read_layout(tmp_path / "zones.json")
    assert {zone.name: zone.box for zone in zones} == {
        "atm": near(0.3, 0.2, 0.45, 0.5),
        "desk": (0.7, 0.3, 0.8, 0.5),
        MARKUP: near(0.1, 0.6, 0.2, 0.9),
        "zone1": suggested[1].box,
    }
    assert sum(area.polygon, ()) == near(0.4, 0.55, 0.7, 0.9, 0.55, 0.95, 0.4, 0.9)


@on_a_phone
def test_a_finger_moves_a_small_zone_and_resizes_it_by_its_handle(page, start, write_site):
    file = write_site("").with_name("zones.json")
    file.write_text(json.dumps({"zones": [{"name": "bell", "box": [0.2, 0.2, 0.22, 0.23]}]}))
    page.goto(start(DOOR).url + "/#zones?camera=door")
    expect(page.locator(".heading .badge")).to_have_text("Online")
    expect(page.locator(".scene")).to_have_attribute("style", re.compile(r"1\.33"))
    screen = page.context.new_cdp_session(page)
    for places in (
        [(0.21, 0.21), (0.31, 0.31)],
        [(0.32, 0.32), (0.52, 0.52)],
        [(0.6, 0.62), (0.7, 0.72)],
    ):
        touches = [[on_picture(page, *place)] for place in places]
        for kind, points in zip(("Start", "Move", "End"), (*touches, []), strict=True):
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    save(page)
    assert read_zones(file)[0].box == near(0.5, 0.5, 0.62, 0.63)


def test_no_zone_is_lost_to_a_slow_save_another_editor_or_another_camera(page, start, tmp_path):
    url = start(DOOR + '[cameras.yard]\nsource = "empty.jsonl"').url
    page.goto(url + "/#zones?camera=door")
    press(page, "Add a zone")
    with SlowLink(page, lambda request: request.method == "PUT"):
        press(page, "Save")
        press(page, "Delete desk")
    expect(page.locator(".actions .note")).to_have_text("Not saved yet.")

    theirs = [*ask(url, "/api/zones", camera="door").json["zones"], {**ZONES[1], "name": "till"}]
    ask(url, "/api/zones", "PUT", {"zones": theirs}, camera="door")
    press(page, "Save")
    press(page, "Keep both")
    expect(page.get_by_label("Delete till")).to_be_visible()
    chooser = page.get_by_label("Camera", exact=True)
    chooser.select_option("yard")  # The question whether to leave is answered with no.
    expect(chooser).to_have_value("door")
    save(page)
    assert [zone.name for zone in read_zones(tmp_path / "zones.json")] == ["atm", "zone1", "till"]

    page.context.set_offline(True)
    chooser.select_option("yard")
    expect(page.locator(".handles")).to_have_count(0)
    page.context.set_offline(False)
    press(page, "Add a zone")
    save(page)
    assert [zone.name for zone in read_zones(tmp_path / "zones" / "yard.json")] == ["zone1"]


def test_the_history_is_filtered_paged_counted_and_downloaded_in_local_time(page, start, tmp_path):
    times = ["2096-10-01T23:59", "2096-10-02T00:00", "2096-10-02T23:59", "2096-10-03T00:00"]
    late = [record(200 + n, start_time=in_tokyo(t), camera="old") for n, t in enumerate(times)]
    write_history(tmp_path, [*(record(n, start_time=time.time()) for n in range(120)), *late])
    service = start(DOOR)
    page.goto(service.url + "/#events?camera=door")
    rows = page.locator("tbody tr")
    press(page, "Older events")
    expect(rows).to_have_count(120)
    write_history(tmp_path, [record(300, start_time=time.time())])
    expect(rows).to_have_count(121)

    with SlowLink(page, lambda request: "camera=" not in request.url and "events" in request.url):
        page.get_by_label("Camera").select_option("")
        page.get_by_label("Camera").select_option("old")
        expect(rows).to_have_count(4)
    for label in ("From", "To"):
        page.get_by_label(label, exact=True).fill("2096-10-02")
    page.reload()
    expect(rows.locator("a")).to_have_text(["2 Oct 2096, 23:59:00", "2 Oct 2096, 00:00:00"])
    with page.expect_download() as download:
        press(page, "Download CSV")
    _, last, first = download.value.path().read_text("utf-8").splitlines()
    assert ("2096-10-02T23:59:00" in last, "2096-10-02T00:00:00" in first) == (True, True)

    page.goto(service.url + "/#counts?from=2096-10-01&to=2096-10-03")
    bars = page.locator(".columns").first.locator("a")
    expect(bars).to_have_text(["1", "2", "1"])
    expect(page.locator(".figure strong")).to_have_text(["4", "10 s", "40 s", "10 s"])
    bars.nth(1).click()
    page.get_by_label("2 Oct 2096, 23:00: 1", exact=True).click()
    expect(rows.locator("a")).to_have_text(["2 Oct 2096, 23:59:00"])


def test_nothing_stays_after_a_sign_out_or_once_the_token_is_withdrawn(page, start, tmp_path):
    write_history(tmp_path, [record(2**53 + 1, start_time=time.time())])
    token = "correct-horse-battery"
    service = start(f'http.port = 0\nhttp.token = "{token}"\n{DOOR}')
    body = page.locator("body")

    def sign_in(given, outcome):
        page.get_by_label("Token").fill(given)
        press(page, "Sign in")
        expect(body).to_contain_text(outcome)

    def expect_nothing():
        expect(page.get_by_label("Token")).to_be_visible()
        assert "door" not in page.content()
        assert page.evaluate("sessionStorage.length") == 0

    page.goto(f"{service.url}/#event?id=event{2**53 + 1}")
    sign_in("wrong", "The token is wrong.")
    sign_in(token, f"Track ids{2**53 + 1}")
    press(page, "Sign out")
    expect_nothing()
    sign_in(token, "using at door")
    service.__exit__()
    start(f'http.port = {service.url.rpartition(":")[2]}\nhttp.token = "{token}2"\n{DOOR}')
    expect_nothing()


def test_a_network_camera_is_set_up_on_the_page_and_its_event_is_replayed_and_marked(
    page, start, require, cleanup, tmp_path, monkeypatch
):
    require(MEDIAMTX, "mediamtx is missing; run .ci/install-servers")
    drawn = partial(read_video, detector=ColourDetector(), pose=ColourPose())
    monkeypatch.setattr(feed, "read_video", lambda source, rate, **_: drawn(source, rate=rate))
    camera = LoopbackCamera(tmp_path)
    camera.start()
    cleanup.callback(camera.stop)
    url = start("").url
    page.goto(url)
    page.get_by_role("link", name="Add a camera").click()
    address = re.sub("//.*@", "//", camera.url)
    typed = {"Name": "door", "Address": address, "User": "admin", "Password": PASSWORD}
    for label, text in typed.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Add camera")
    page.get_by_label("Show the picture").check()
    expect(page.locator(".scene img")).to_have_js_property("naturalWidth", SIZE[0])

    page.get_by_role("link", name="Zones and areas").click()
    press(page, "Add a zone")
    save(page)
    page.get_by_role("link", name="Settings").click()
    expect(page.get_by_label("Address")).to_have_value(address.replace("//", "//***@"))
    press(page, "Add a rule")
    page.get_by_label("Rule name").fill("touch")
    page.get_by_label("At the zone").select_option("zone1")
    page.get_by_label("For seconds").fill("0.2")
    press(page, "using")
    save(page)
    [rule] = read_site(tmp_path / "site.toml").cameras["door"].rules
    assert (rule.name, rule.label, rule.target, rule.for_) == ("touch", "using", "zone1", 0.2)

    page.goto(url + "/#events?rule=touch")
    page.locator("tbody a").first.click()
    expect(page.locator(".scene")).to_contain_text("using zone1")
    press(page, "False")
    expect(page.get_by_role("button", name="False", pressed=True)).to_be_visible()
    assert [event["rule"] for event in events_of(url, mark="false")] == ["touch"]

    page.goto(url + "/#settings?camera=door")
    page.on("dialog", lambda dialog: dialog.accept())
    press(page, "Remove camera")
    expect(page.locator("main")).to_contain_text("No cameras yet.")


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
