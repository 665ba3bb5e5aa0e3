"""Looks at the class's pages in a browser."""

_TOO_WIDE = """document.querySelectorAll("details").forEach((each) => (each.open = true));
return [...document.querySelectorAll("html, .card, pre")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1)
    .map((each) => each.outerHTML.slice(0, 80))"""


def find(browser, selector):
    return browser.find_elements("css selector", selector)


def follow(browser, link):
    """Clicks a link within the page, and waits until the page has answered, which comes later."""
    browser.execute_script('window.moved = new Promise((r) => addEventListener("hashchange", r))')
    link.click()
    browser.execute_script("return window.moved.then(() => null)")


def shown(browser):
    """The submissions in the table, in its order."""
    script = 'return [...document.querySelectorAll("#grades tbody a")].map((link) => link.href)'
    links = browser.execute_script(script)  # In one step, since the page may redraw the rows.
    return [link.rpartition("/")[2].removesuffix(".html") for link in links]


def overflowing(browser, folder):
    """The elements of any page that are too wide for a phone, or for a sheet of paper."""
    found = []
    for media, width in [("screen", 320), ("print", 700)]:
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media})
        for page in folder.rglob("*.html"):
            browser.get(page.resolve().as_uri())
            found += [(page.name, media, element) for element in browser.execute_script(_TOO_WIDE)]
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    return found
