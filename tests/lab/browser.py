"""Debian's Chromium, without a window and without a way to any network."""

import contextlib
import shutil
from collections.abc import Iterator

from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

# Chromium's sandbox refuses root, and containers often lack what it needs.
ARGUMENTS = (
    *("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"),
    *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
)


@contextlib.contextmanager
def chromium() -> Iterator[webdriver.Chrome]:
    # Given both paths, Selenium looks for no download.
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        raise SystemExit("Chromium is missing. Install the packages chromium and chromium-driver.")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    for argument in ARGUMENTS:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


def wait_for_report(session: webdriver.Chrome) -> None:
    """Until the report's script has started and has drawn all that it was asked for."""
    WebDriverWait(session, 120, 0.02).until(lambda _session: session.find_elements("css selector", "[aria-busy=false]"))
