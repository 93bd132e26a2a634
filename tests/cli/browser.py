"""Headless Chromium on a local file, kept off the network."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1280,900",
]


class Browser:
    def __init__(self, folder):
        webdriver = pytest.importorskip("selenium.webdriver")
        if not shutil.which("chromedriver"):
            pytest.skip("chromium-driver is not installed")
        options = webdriver.ChromeOptions()
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        self.downloads = Path(folder)
        options.add_experimental_option("prefs", {"download.default_directory": str(folder)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def wait(self, condition):
        deadline = time.monotonic() + 60
        while not (result := condition()):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return result

    def open(self, path, fragment="", scripts=True):
        self.driver.get("about:blank")
        self.driver.get_log("performance")
        self.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        self.driver.get(Path(path).resolve().as_uri() + fragment)
        self.find("html.ready" if scripts else "html")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector):
        return self.wait(lambda: self.all(selector))[0]

    def texts(self, selector):
        return [element.text for element in self.all(selector)]

    def press(self, scope, label):
        """Uses a button by keyboard."""
        next(button for button in self.all(f"{scope} button") if button.text == label).send_keys(
            "\n"
        )

    def download(self, scope, label):
        self.press(scope, label)
        path = self.wait(lambda: [*self.downloads.glob("*.tsv"), *self.downloads.glob("*.svg")])[0]
        self.wait(lambda: path.stat().st_size > 0)
        text = path.read_text()
        path.unlink()
        return text

    def complaints(self):
        """Console messages, and requests for anything but the file itself."""
        events = [
            json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")
        ]
        urls = [
            e["params"]["request"]["url"]
            for e in events
            if e["method"] == "Network.requestWillBeSent"
        ]
        remote = [url for url in urls if not url.startswith(("file:", "data:", "blob:"))]
        return self.driver.get_log("browser") + remote
