"""A real JupyterLab on loopback, and a real Chromium to drive it."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat

BROWSER_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
}


def find_browser():
    return os.environ.get("KERNSCOPE_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, server):
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    raise RuntimeError("JupyterLab did not start")


class Lab:
    def __init__(self, folder, url, token, browser):
        self.folder, self._url, self._token, self._browser = folder, url, token, browser

    def set(self, plugin, values):
        path = self.folder / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))

    def open(self, *cells, theme="Light", height=1400, notebook=None):
        """Open a notebook of these code cells in a 1,280-pixel window, run them all, and return the page."""
        name = f"n{secrets.token_hex(4)}"
        if notebook is None:
            notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
            notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / f"{name}.ipynb")
        self.set("@jupyterlab/apputils-extension:themes", {"theme": f"JupyterLab {theme}"})
        page = self._browser.new_page(viewport={"width": 1280, "height": height})
        page.set_default_timeout(90_000)
        page.goto(f"{self._url}/lab/workspaces/{name}/tree/{name}.ipynb?token={self._token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        return page

    def evaluate(self, page, expression):
        """Return what an expression prints in the notebook's kernel."""
        return page.evaluate(
            """async (code) => {
              const kernel = window.jupyterapp.shell.currentWidget.sessionContext.session.kernel;
              const future = kernel.requestExecute({ code });
              let text = "";
              future.onIOPub = (message) => (text += message.content.text ?? message.content.evalue ?? "");
              await future.done;
              return text.trim();
            }""",
            f"print({expression})",
        )


def private_jupyter(folder):
    """Return an environment in which JupyterLab keeps to this folder, and fetches no news."""
    places = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTER_DATA_DIR": "data",
    }
    (folder / "config").mkdir()
    quiet = {
        "news_url": None,
        "extension_manager": "readonly",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    (folder / "config" / "jupyter_lab_config.json").write_text(json.dumps({"LabApp": quiet}))
    return os.environ | {name: str(folder / place) for name, place in places.items()}


@contextmanager
def running_lab(folder):
    from playwright.sync_api import sync_playwright

    port, token = free_port(), secrets.token_hex(16)
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--expose-app-in-browser"]
    command += ["--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(command, cwd=folder, env=private_jupyter(folder), stdout=log, stderr=log)
    try:
        wait_for_port(port, server)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=find_browser(), args=BROWSER_FLAGS)
            lab = Lab(folder, f"http://127.0.0.1:{port}", token, browser)
            for plugin, values in SETTINGS.items():
                lab.set(plugin, values)
            yield lab
            browser.close()
    finally:
        server.terminate()
        server.wait(30)
