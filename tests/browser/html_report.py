"""Drives the HTML report in headless Chromium. Usage: html_report.py KCHECK UPSTREAM OURS [SCREENSHOT_FOLDER]"""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

HOSTILE = '</script><img src=x onerror="window.ran=1">\'><script>window.ran=1</script>\x1b\u202e'
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def compare(kcheck: str, upstream: Path, ours: Path, report: Path) -> Path:
    run = subprocess.run([kcheck, "compare", upstream, ours, "--format", "html", "--output", report], check=False)
    assert run.returncode in (0, 1), run
    return report


@contextmanager
def visit(browser: Browser, report: Path, *, script: bool = True) -> Iterator[Page]:
    """Fails if the page logs, throws or requests anything."""
    page = browser.new_page(java_script_enabled=script, viewport={"width": 1400, "height": 1000})
    events: list[str] = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("request", lambda request: events.append(request.url))
    page.goto(report.as_uri())
    yield page
    assert events == [report.as_uri()], events
    page.close()


def check_review(page: Page) -> None:
    expect(page.locator(".review a").first).to_be_in_viewport()
    assert page.evaluate("[...document.querySelectorAll('.review a')].every(a => document.querySelector(a.hash))")
    shown = page.locator("[data-severity]:not([hidden])")
    total = shown.count()
    for link in (page.locator(".review a:visible").first, page.locator(".review a:visible").last):
        link.click()
        expect(shown).to_have_count(int(link.locator("data").inner_text()))
        expect(shown.first).to_be_in_viewport()
        page.go_back()
        expect(shown).to_have_count(total)
    page.locator(".review a").first.click()
    page.click("#line")
    expect(shown).to_have_count(total)


def check_filters(page: Page) -> None:
    shown = page.locator("[data-severity]:not([hidden])")
    total, everything = shown.count(), page.inner_text("#count")
    page.select_option("#severity", "error")
    assert 0 < shown.count() == page.locator("[data-severity=error]").count() < total
    page.select_option("#severity", "")
    page.select_option("#kind", "Deployment")
    assert set(page.locator(".object:not([hidden])").evaluate_all("all => all.map(o => o.dataset.kind)")) == {
        "Deployment"
    }
    page.select_option("#kind", "")
    page.keyboard.press("/")
    page.keyboard.insert_text("no-such-text")
    expect(page.locator("#no-match")).to_be_visible()
    expect(page.locator("#count")).to_contain_text("0 of")
    page.fill("#text", "")
    expect(page.locator("#count")).to_have_text(everything)


def check_navigation(page: Page) -> None:
    page.press("#fold", "Enter")
    expect(page.locator(".object[open]")).to_have_count(0)
    kind = page.locator("nav details").last
    if kind.get_attribute("open") is None:
        kind.locator("summary").press("Enter")
    kind.locator("a").first.press("Enter")
    expect(page.locator(".object[open]:target")).to_be_in_viewport()


def check_looks(page: Page, screenshots: Path | None) -> None:
    def photograph(view: str) -> None:
        if screenshots:
            page.screenshot(path=screenshots / f"{view}.png")

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    photograph("light")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.evaluate("document.getElementById('differences').scrollIntoView()")
    photograph("dark")
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.evaluate("document.getElementById('differences').scrollIntoView()")
    photograph("phone")


def check_hostile_text(browser: Browser, kcheck: str, folder: Path) -> None:
    for side in ("old", "new"):
        objects = [
            {"apiVersion": "v1", "kind": kind, "metadata": {"name": HOSTILE}, "data": {HOSTILE: side + HOSTILE}}
            for kind in ("ConfigMap", HOSTILE)
        ]
        (folder / f"{side}.yaml").write_text("\n---\n".join(map(json.dumps, objects)))
    with visit(browser, compare(kcheck, folder / "old.yaml", folder / "new.yaml", folder / "hostile.html")) as page:
        assert page.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 1]
        expect(page.locator(".object h3").first).to_contain_text("</script><img src=x")
        assert not {"\x1b", "\u202e"} & set(page.content())


def check_environments(browser: Browser, kcheck: str, folder: Path) -> None:
    """Both overlays get a new `shared`, and each its own `size`."""

    def write(shared: str, sizes: dict[str, str]) -> None:
        for name, size in sizes.items():
            data = {"shared": shared, "size": size}
            settings = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}, "data": data}
            (folder / name).mkdir(parents=True, exist_ok=True)
            (folder / name / "settings.yaml").write_text(json.dumps(settings))
            (folder / name / "kustomization.yaml").write_text("resources: [settings.yaml]\n")

    write("old", {"prod": "small", "staging": "small"})
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    write("new", {"prod": "large", "staging": "tiny"})
    report = folder.parent / "environments.html"
    subprocess.run([kcheck, "diff", "--format", "html", "--output", report], cwd=folder, check=True)

    with visit(browser, report) as page:
        shown = page.locator(".difference:visible")
        expect(shown).to_have_count(3)
        expect(page.locator(".units > h3").last).to_have_text("In 2 units: prod, staging")
        page.locator(".review a", has_text="large").click()
        expect(shown.filter(has_text="large")).to_have_count(1)
        expect(shown.filter(has_text="tiny")).to_have_count(0)
        page.click("#line")

        page.select_option("#environment", label="prod")
        expect(shown).to_have_count(2)
        expect(page.locator("#count")).to_contain_text("in prod")
        text = page.inner_text("body")
        assert "large" in text
        assert "tiny" not in text
        assert "staging alone" not in text


def main() -> None:
    kcheck, upstream, ours = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    screenshots = Path(sys.argv[4]) if len(sys.argv) > 4 else None
    chromium = shutil.which("chromium") or sys.exit("this test needs chromium on PATH")
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        folder = Path(temporary)
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        report = compare(kcheck, upstream, ours, folder / "report.html")
        with visit(browser, report) as page:
            check_review(page)
        with visit(browser, report) as page:
            check_looks(page, screenshots)
            check_filters(page)
            check_navigation(page)
        check_hostile_text(browser, kcheck, folder)
        check_environments(browser, kcheck, folder / "environments")
        with visit(browser, report, script=False) as page:
            assert page.locator(".difference").first.is_visible()
            assert page.locator("#filters").is_hidden()
            page.locator(".review a").first.click()
            expect(page.locator(".difference:has(:target)")).to_be_in_viewport()


if __name__ == "__main__":
    main()
