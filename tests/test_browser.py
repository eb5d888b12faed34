"""Widgets in real JupyterLab, in headless Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright
from run_notebooks import ROOT

import srlib

CHROMIUM = os.environ.get("SRLIB_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="test_browser.py: install chromium, or set SRLIB_CHROMIUM")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A function that opens a copy of a notebook, runs it, and gives the page."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    for folder in ("notebooks",):
        shutil.copytree(ROOT / folder, home / folder)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"""--no-browser --allow-root --ip=127.0.0.1 --port={port} --IdentityProvider.token={token}
        --LabApp.expose_app_in_browser=True --LabApp.news_url=None --LabApp.extension_manager=readonly
        --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate""".split()
    private = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("CONFIG", "RUNTIME")}
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=home, env=os.environ | private)
    try:
        while not list(home.glob("RUNTIME/jpserver-*.json")) and server.poll() is None:
            time.sleep(0.2)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM)

            def open_and_run(name):
                page = browser.new_page(viewport={"width": 1400, "height": 1000})
                page.set_default_timeout(180_000)
                page.goto(
                    f"http://127.0.0.1:{port}/lab/workspaces/w{name[:2]}/tree/notebooks/{name}.ipynb?token={token}"
                )
                page.wait_for_function(
                    "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
                )
                page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
                page.evaluate(
                    """() => { const n = jupyterapp.shell.currentWidget.content;
                    const widget = n.widgets.findIndex(c => c.model.getMetadata('tags')?.includes('widget'));
                    return n.scrollToItem(widget, 'start') }"""
                )
                return page

            yield open_and_run
    finally:
        server.terminate()
        server.wait(60)


def test_the_playground(lab, tmp_path, photo):
    page = lab("08_playground")
    right = page.get_by_alt_text("right method")
    first = right.get_attribute("src")
    page.locator(".widget-slider", has_text="scale").locator(".noUi-handle").press("ArrowLeft")
    expect(right).not_to_have_attribute("src", first, timeout=60_000)

    def upload(name):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Your picture").click()
        chooser.value.set_files(tmp_path / name)

    (tmp_path / "<i>bad.png").write_text("not a picture")
    upload("<i>bad.png")
    expect(page.get_by_text("<i>bad.png: can't read")).to_be_visible(timeout=60_000)
    srlib.write_image(tmp_path / "mine.jpg", photo[:120, :150])
    upload("mine.jpg")
    expect(page.get_by_text("Download the crop: mine-best-x3.png")).to_be_visible(timeout=60_000)
    page.get_by_role("button", name="Enlarge the whole picture").click()
    with page.expect_download() as download:
        page.get_by_text("Download the picture").click()
    download.value.save_as(tmp_path / "result.png")
    assert (
        srlib.psnr(srlib.read_image(tmp_path / "result.png"), srlib.zoom(srlib.read_image(tmp_path / "mine.jpg"), 3))
        > 60
    )


def test_a_slider_redraws_its_figure(lab):
    page = lab("04_bilateral_back_projection")
    figure = page.locator(".widget-interact img").first
    first = figure.get_attribute("src")
    page.locator(".widget-interact .noUi-handle").first.press("ArrowRight")
    expect(figure).not_to_have_attribute("src", first, timeout=60_000)
