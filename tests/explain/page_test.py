#!/usr/bin/env python3
"""Opens the page that `--html` writes in headless Chromium, and uses it with the mouse and the keyboard."""

import unittest

from browser import Browser
from explaining import Explaining, training

MARKUP = "</script><img src=x onerror=console.error(1)><!--<script>&amp;{{page.css}}"
CHOSEN_STEP = '.step[aria-selected="true"]'


class Page(Explaining):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(Browser())

    def open(self, source, *options, name="main.dsl", **looks):
        self.report(source, "--html", "page.html", *options, name=name)
        self.browser.open(self.folder / "page.html", **looks)
        return self.browser

    def tearDown(self):
        self.browser.evaluate("null")
        self.assertEqual(self.browser.events_of("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"), [])
        requests = [event["request"]["url"] for event in self.browser.events_of("Network.requestWillBeSent")]
        self.assertEqual([url for url in requests if url != "data:,"], [(self.folder / "page.html").as_uri()])

    def focus(self, name):
        """By the Tab key alone."""
        for _ in range(200):
            self.browser.press("Tab")
            if self.browser.evaluate("document.activeElement.id") == name:
                return
        self.fail(f"Tab never reaches {name}")

    def test_the_parts_are_linked(self):
        page = self.open(training(2))
        self.assertEqual(page.texts(".line code"), training(2).lstrip("\n").split("\n"))
        self.assertIn("Graph break, 5 times: this branch depends", page.texts("#line-22 + .note")[0])
        self.assertEqual([len(page.texts(f"#{name} tbody tr")) for name in ("functions", "findings", "kernels")], [1, 1, 12])
        self.assertGreater(len(page.texts("#graph path")), 4)

        page.click("#line-11")
        self.assertEqual(page.texts("#details b"), ["main.dsl:11"])
        self.assertTrue(any("main.dsl:11" in text for text in page.texts(".step.related")))

        page.click("#graph-map", left=1)
        page.click("#step-1")
        self.assertEqual((page.texts("#details b"), page.texts(".line.related .number")), (["tanh"], ["10"]))
        self.assertGreater(len(page.texts("#graph path.chosen")), 1)

        # The middle of the lane of calls.
        page.click("#zoom-call")
        page.click("#timeline", left=600, top=50)
        self.assertEqual((page.texts("#details b"), page.texts(".line.related .number")), (["step"], ["16"]))
        before = page.texts("#timeline-range")
        page.click("#zoom-all")
        self.assertNotEqual(page.texts("#timeline-range"), before)

        page.click("#findings .link")
        self.assertEqual((page.texts("#details b"), page.evaluate("document.activeElement.id")), (["main.dsl:22"], "source"))

        page.click("#kernels .more", left=5)
        self.assertGreater(len(page.texts("#kernels tbody tr")), 12)

    def test_the_keyboard(self):
        page = self.open(training(2))
        self.focus("source")
        page.press("Home", "ArrowDown", "ArrowDown", "ArrowUp")
        self.assertEqual(page.texts('.line[aria-selected="true"]'), page.texts(".line[role]")[1:2])
        self.focus("graph")
        page.press("Home", "ArrowDown")
        self.assertEqual(page.texts(f"{CHOSEN_STEP} b"), ["tanh"])
        self.focus("zoom-call")
        page.press("Enter")
        self.focus("timeline")
        # The first key selects the call. Beneath it lies its graph, and beneath that the graph's steps.
        page.press("ArrowRight")
        self.assertEqual(page.texts("#details b"), ["step"])
        page.press("ArrowDown", "ArrowDown", "ArrowRight", "ArrowRight")
        self.assertEqual(page.evaluate(f"document.querySelector('{CHOSEN_STEP}').id"), "step-2")
        before = page.texts("#timeline-range")
        page.press("+")
        self.assertNotEqual(page.texts("#timeline-range"), before)

    def test_a_large_graph_on_a_phone(self):
        page = self.open(training(48), width=360, height=740, scheme="dark")
        self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), 360)
        self.assertEqual(page.evaluate("getComputedStyle(document.body).backgroundColor"), "rgb(16, 19, 24)")
        self.focus("graph")
        page.press("End")
        self.assertGreater(int(page.evaluate(f"document.querySelector('{CHOSEN_STEP}').id").removeprefix("step-")), 400)
        boxes = page.evaluate("[...document.querySelectorAll('.step')].map(step => step.getBoundingClientRect().toJSON())")
        self.assertLess(len(boxes), 100)
        for i, a in enumerate(boxes):
            self.assertTrue(a["left"] >= 0 and a["right"] <= 360 and a["width"] > 110, a)
            self.assertFalse([b for b in boxes[:i] if b["top"] == a["top"] and a["left"] < b["right"] and b["left"] < a["right"]])

    def test_hostile_text_stays_text(self):
        source = f"import weft\ndef f(x, text):\n    print(end='')  # {MARKUP}\u2028\n    return x + len(text)\n"
        source += f"f.__name__ = {MARKUP!r}\nf = weft.compile(f)\nf(weft.ones(2), '</script><b>'), f(weft.ones(2), '<img>')"
        name = '<img src=x>"&.dsl'
        page = self.open(source, name=name)
        self.assertEqual(page.texts(".line code"), source.split("\n"))
        self.assertEqual(page.texts("#script, #file option"), [name, name])
        self.assertEqual(page.texts("#functions td:first-child"), [MARKUP])
        self.assertIn("text was '</script><b>', and is now '<img>'", "".join(page.texts("#findings td")))
        self.assertEqual((len(page.texts("img")), len(page.texts("script"))), (0, 2))

    def test_ranks(self):
        page = self.open("import weft\nweft.compile(lambda x: weft.collectives.all_reduce(x) + 1)(weft.ones(8))", "-n", "2")
        self.assertEqual(page.texts("#ranks td:first-child, #collectives td:first-child"), ["all_reduce", "0", "1"])
        self.assertEqual(page.texts(".step b"), ["all_reduce", "wait all_reduce", "add"])

    def test_a_script_that_does_nothing(self):
        page = self.open("")
        self.assertEqual((page.texts("#script"), page.evaluate("byId('graph-section').hidden")), (["main.dsl"], True))


unittest.main()
