"""Works one of the tool's HTML pages as a person would."""
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

FLAME_ROW, CHART_LEFT = 20, 124


class Page:
    def __init__(self, browser, path):
        self.browser, self.url = browser, path.as_uri()
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.open(self.url)
        browser.until(lambda: self.all("footer") or self.check())
        self.settle()

    def check(self):
        """No error was logged, and nothing but the page was asked for."""
        assert self.browser.console_errors() == []
        assert set(self.browser.requests()) <= {self.url, "data:,"}

    def settle(self):
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def reload(self):
        self.browser.refresh()
        self.browser.until(lambda: self.all("footer") or self.check())
        self.settle()

    def back(self):
        self.browser.back()
        self.settle()

    def resize(self, width):
        """Until the next page is opened."""
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                     {"width": width, "height": 1000, "deviceScaleFactor": 1, "mobile": False})
        self.settle()

    def scrolls_sideways(self):
        """Whether the page does, or a table in it."""
        return self.browser.execute_script(
            "return [document.documentElement, ...document.querySelectorAll('.scroll')]"
            ".some(box => box.scrollWidth > box.clientWidth)")

    def in_view(self, selector):
        return self.browser.execute_script(
            "const box = arguments[0].getBoundingClientRect(); return box.top >= 0 && box.bottom <= innerHeight + 1",
            self.one(selector))

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector, text=""):
        return next(element for element in self.all(selector) if text in element.get_property("textContent"))

    def text(self, selector):
        return " ".join(self.one(selector).get_property("innerText").split())

    def rows(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(row => [...row.cells].map(cell => cell.textContent))",
            selector)

    def column(self, section, title):
        at = self.rows(f"#{section} thead tr")[0].index(title)
        return [row[at] for row in self.rows(f"#{section} .scroll > table > tbody > tr:not(.detail)")]

    def type(self, selector, text):
        self.one(selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text or Keys.DELETE)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        target = self.one(selector, text)
        for _ in range(60):
            if self.browser.switch_to.active_element == target:
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab never reaches {selector}")

    def _at_frame(self, across, depth):
        canvas = self.one("#flame canvas")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        width, height = canvas.size["width"], canvas.size["height"]
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, int(width * (across - 0.5)), int((depth + 0.5) * FLAME_ROW - height / 2))

    def click_frame(self, across, depth):
        """`across` is a fraction of the graph's width."""
        self._at_frame(across, depth).click().perform()

    def frame_at(self, across, depth):
        self._at_frame(across, depth).perform()
        self.settle()
        return self.text("#flame .status")

    def drag_timeline(self, start, end):
        """Between two fractions of the chart's width."""
        canvas = self.one("#timeline canvas")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        width = canvas.size["width"]
        first, second = (int(CHART_LEFT + across * (width - CHART_LEFT) - width / 2) for across in (start, end))
        ActionChains(self.browser, duration=0).move_to_element_with_offset(canvas, first, 0).click_and_hold() \
            .move_to_element_with_offset(canvas, second, 0).release().perform()

    def press_with_shift(self, *keys):
        ActionChains(self.browser).key_down(Keys.SHIFT).send_keys(*keys).key_up(Keys.SHIFT).perform()

    def visit(self, link):
        """Opens the page afresh, with what follows the "#" of `link`."""
        self.check()
        self.browser.open(f"{self.url}#{link.partition('#')[2]}")
        self.browser.until(lambda: self.all("footer") or self.check())
        self.settle()

    def colour_at(self, section, across, y):
        """Red, green, blue and alpha of a pixel of the section's canvas."""
        return self.browser.execute_script(
            "const [canvas, across, y] = arguments;"
            "const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');"
            "copy.drawImage(canvas, 0, 0);"
            "return [...copy.getImageData(canvas.width * across, y, 1, 1).data]",
            self.one(f"#{section} canvas"), across, y)

    def frame_colour(self, across, depth):
        return self.colour_at("flame", across, depth * FLAME_ROW + 1)

    def legend_colour(self, section, label):
        swatch = next(item for item in self.all(f"#{section} .legend-item") if item.text.split("\n")[0] == label)
        colour = swatch.find_element(By.CSS_SELECTOR, ".swatch").value_of_css_property("background-color")
        return [*map(int, colour[colour.index("(") + 1:-1].split(",")[:3]), 255]
