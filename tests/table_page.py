"""The table's page in a browser, and matches chosen for what happens in them."""

from koikoi_app.table.match import Waiting
from koikoi_env import KOIKOI

DESKTOP = {"viewport": {"width": 1366, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
CHINESE = {"locale": "zh-TW"}


def settled(page):
    page.wait_for_selector("main[aria-busy=false]", state="attached")
    return page


def press(page, selector):
    """A click of its own, not the second of two: a key that does nothing comes between."""
    page.keyboard.press("Shift")
    page.click(selector)
    return settled(page)


def type_in(page, name, text):
    """Replace a field's text by keys. In Firefox, `fill` would add to a number."""
    page.press(f"[name='{name}']", "ControlOrMeta+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)


def deal(page):
    press(page, "#deal").wait_for_selector("#setup", state="hidden")
    return settled(page)


def cards(page, place):
    return page.eval_on_selector_all(f"{place} .card", "all => all.map(e => +e.dataset.card)")


def in_sight(page, selector):
    """Whether all of an element is in the window, with nothing over its middle."""
    return page.eval_on_selector(
        selector,
        """element => {
          const { top, bottom, left, right } = element.getBoundingClientRect();
          const hit = document.elementFromPoint((left + right) / 2, (top + bottom) / 2);
          const inside = top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
          return inside && element.contains(hit);
        }""",
    )


def downloaded(page, selector):
    """The text of the file that a button hands to the browser."""
    page.evaluate(
        """() => {
          const keep = URL.createObjectURL;
          window.handed = null;
          URL.createObjectURL = (blob) => keep((window.handed = blob));
        }"""
    )
    press(page, selector)
    while not (text := page.evaluate("window.handed?.text()")):
        page.wait_for_timeout(20)
    return text


def choice(view):
    """Call once in a round, and otherwise take the first action."""
    legal = view.legal_actions()
    return KOIKOI if KOIKOI in legal and not view.calls[0] else legal[0]


def play_until(match, reached):
    """Take `choice` and the opponent's moves until `reached(match)`. False if it never is."""
    while not reached(match):
        if match.waiting is Waiting.NOBODY:
            return False
        match.play(choice(match.view)) if match.waiting is Waiting.PERSON else match.advance()
    return True


def match_where(maker, rules, reached, opponent="greedy"):
    """The first of a maker's matches that gets somewhere, standing there."""
    matches = (maker.deal(opponent, rules) for _ in range(3000))
    return next(match for match in matches if play_until(match, reached))


def is_over(match):
    return match.waiting is Waiting.NOBODY
