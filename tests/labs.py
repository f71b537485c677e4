"""What every lab must do, and a reader who needs no browser."""

import dataclasses
import html
import json
import random
import re
import runpy
import time
import uuid

from axe_playwright_python.sync_playwright import Axe
from browser import ROOT, SCREEN, go_to, settled

from relulab.kit.messages import Request

NO_HEAVY_LIBRARIES = {"PYTHONPATH": str(ROOT / "tests" / "unimportable")}  # as in a browser
PHONE = {"width": 390, "height": 844}
ODD_TEXTS = ["", "2.5", "1e-3", "0,01", "-1", "3", "7", "abc", "1e99", "prize meeting", "<b>&amp;"]


def lab_of(notebook):
    """The notebook's `lab`, made by running its cells."""
    return runpy.run_path(str(ROOT / notebook))["the_lab"].run()[1]["lab"]


def rewrite(lab, function):
    """As when a reader edits the notebook's visible cell."""
    lab.cell = dataclasses.replace(lab.cell, written=function)


def text_of(markup):
    return " ".join(
        html.unescape(re.sub(r"<[/!a-zA-Z][^>]*>", " ", re.sub(r"</?(b|i|span|mark)\b[^>]*>", "", markup))).split()
    )


class Reader:
    """Talks to a lab as its page does."""

    def __init__(self, lab, address="", tab=None, wait=True, kept=()):
        self.lab, self.reply, self.tab, self.kept = lab, None, tab or uuid.uuid4().hex, dict(kept)
        self._send(address=address, opening=True, wait=wait, kept=self.kept)

    def _send(self, content=b"", wait=True, **fields):
        page = (
            {"address": self.address, "edition": self.reply.edition, "tab": self.tab}
            if self.reply
            else {"tab": self.tab}
        )
        self.reply = self.lab.respond(Request(**page | fields), content)
        self.address, self.html = self.reply.address, self.reply.html
        self.kept |= self.reply.keep or {}
        assert 'id="crash"' not in self.html, self.text
        assert not re.search(r"<0\.\d+%|&amp;[lg]t;[\d.]+%", self.html), "use page.percent, and escape it only once"
        while wait and self.reply.again is not None:
            time.sleep(0.002 * bool(self.reply.again))  # a thread may be at work
            self._send(action="tick", wait=False)
        return self

    def reloaded(self, lab):
        """The same tab, with the new lab that a new page gets."""
        self.lab = lab
        return self._send(wait=False, opening=True, was_doing=self.reply.job)

    def set(self, wait=True, **values):
        changes = [(name, None if value is None else str(value)) for name, value in values.items()]
        return self._send(wait=wait, changes=changes)

    def act(self, name, value="", content=b"", wait=True):
        return self._send(content, wait, action=name, value=str(value))

    def press(self, words):
        """The first button that holds these words."""
        for attributes, content in re.findall(r"<button([^>]*)>(.*?)</button>", self.html):
            if words in text_of(content):
                data = {name: html.unescape(value) for name, value in re.findall(r'data-(\w+)="([^"]*)"', attributes)}
                if "set" in data:
                    return self._send(changes=json.loads(data["set"]))
                return self.act(data["action"], data["value"])
        raise AssertionError(f"no button says {words!r}")

    @property
    def text(self):
        return text_of(self.html)

    @property
    def notices(self):
        return text_of(self.html.split('id="notices" role="status">')[1])


def shown(page):
    """The page's numbers and words, and what each control really holds."""
    return page.locator(".rl-live").evaluate(
        """root => [
          ["#header", "#topics", "#edit", "#banner", ".rl-section"].map(part => root.querySelector(part).textContent),
          [...root.querySelectorAll("[data-key]")].map(c => [c.id, c.type === "checkbox" ? c.checked : c.value]),
        ]"""
    )


def choose_at_random(page, chooser):
    if chooser.random() < 0.2:
        return chooser.choice(page.locator("#groups button, #within button").all()).click()
    controls = page.locator(".rl-live :is([data-key], [data-pick], .rl-section [data-set]):visible")
    control = controls.nth(chooser.randrange(controls.count()))
    kind = control.evaluate("control => control.type")
    if kind in ("text", "textarea"):
        control.fill(chooser.choice(ODD_TEXTS))
        return page.keyboard.press("Tab")
    if kind in ("range", "select-one"):
        control.focus()
        for _ in range(chooser.randint(1, 4)):  # quicker than the answers come
            page.keyboard.press(chooser.choice(["ArrowUp", "ArrowDown"]))
        return None
    return control.click()


def check_the_address_is_the_state(page, seed, rounds=2, choices=8):
    chooser, addresses = random.Random(seed), {page.url}
    for _ in range(rounds):
        for _ in range(choices):
            choose_at_random(page, chooser)
            assert not settled(page).locator("#crash").count(), page.url
        before = shown(page)
        addresses.add(page.url)
        page.reload()
        assert shown(settled(page)) == before, page.url
    other = page.context.new_page()
    other.goto(page.url)
    assert shown(settled(other)) == before, page.url
    other.close()
    assert len(addresses) > 1


def topic_names(page):
    names = []
    for group in settled(page).locator("#groups button").all_inner_texts():
        names += go_to(page, group).locator("#within button").all_inner_texts() or [group]
    return names


def check_every_topic_fits(page):
    """On a projector and on a phone, for eyes, a screen reader and a keyboard."""
    for number, name in enumerate(topic_names(page)):
        page.get_by_label("Theme").select_option("dark" if number % 2 else "light")
        go_to(page, name)
        assert page.locator(".rl-live").bounding_box()["height"] <= (2 if number else 1) * SCREEN["height"], name
        faults = Axe().run(page, "marimo-anywidget").response["violations"]
        assert not [
            (fault["id"], fault["nodes"][0]["html"]) for fault in faults if fault["impact"] in ("serious", "critical")
        ], name
        assert not _out_of_tabs_reach(page), name
    page.set_viewport_size(PHONE)
    for name in topic_names(page):
        go_to(page, name)
        widest, smallest = page.locator(".rl-live").evaluate(
            """root => [
              Math.max(...[...root.querySelectorAll(":not(svg *)")].map(part => part.getBoundingClientRect().right)),
              Math.min(99, ...[...root.querySelectorAll("svg text")].filter(text => text.checkVisibility())
                .map(text => [parseFloat(getComputedStyle(text).fontSize), text.getScreenCTM()])
                .map(([size, scale]) => size * Math.hypot(scale.a, scale.b))),
            ]"""
        )
        assert widest <= PHONE["width"] and smallest >= 10, (name, widest, smallest)
    page.set_viewport_size(SCREEN)


def _out_of_tabs_reach(page):
    root = page.locator(".rl-live")
    count = root.evaluate(
        """root => {
          const controls = [...root.querySelectorAll("input, select, textarea, button, summary")];
          window.unreached = new Set(controls.filter(control => control.checkVisibility()));
          root.addEventListener("focusin", event => unreached.delete(event.target));
          controls[0].blur();
          controls[0].focus();
          return unreached.size + root.querySelectorAll("a, [tabindex]").length;
        }"""
    )
    for _ in range(count):
        page.keyboard.press("Tab")
    return page.evaluate("[...unreached].map(control => control.outerHTML)")
