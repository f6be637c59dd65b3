"""`kernscope lab`, as a user starts it."""

import re
import subprocess
import sys

import pytest

from tests.support import SAMPLES
from tests.support.lab import BROWSER_FLAGS, find_browser, free_port, private_jupyter, wait_for_port


@pytest.mark.browser
def test_it_opens_the_explorer_on_the_file_behind_a_token(tmp_path):
    from playwright.sync_api import expect, sync_playwright

    path, port = tmp_path / "it's mine.hsaco", free_port()
    path.write_bytes((SAMPLES / "hsa" / "v5_hip_gfx942.hsaco").read_bytes())
    command = [sys.executable, "-m", "kernscope", "lab", path.name, "--no-browser", f"--port={port}"]
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=tmp_path, env=private_jupyter(tmp_path), stdout=log, stderr=log)
    try:
        wait_for_port(port, server)
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=find_browser(), args=BROWSER_FLAGS).new_page()
            page.set_default_timeout(90_000)
            assert page.request.get(f"http://127.0.0.1:{port}/api/contents").status == 403
            page.goto(re.search(r"http://127\.0\.0\.1:\S+token=\w+", (tmp_path / "log").read_text())[0])
            page.get_by_text("Python 3 (ipykernel) | Idle").wait_for()
            page.locator(".jp-Notebook .cm-content").first.click()
            page.keyboard.press("Shift+Enter")
            expect(page.locator(".ks-status")).to_have_text("1–4 of 4", timeout=90_000)
    finally:
        server.terminate()
        server.wait(30)
