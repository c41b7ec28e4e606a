"""The table's page in a browser, and matches chosen for what happens in them."""

import time

from koikoi_agents import load
from koikoi_app.table.match import Match, Setup, Waiting
from koikoi_env import KOIKOI, Deal, Game, Rules

PATIENCE = 120_000  # milliseconds
DESKTOP = {"viewport": {"width": 1366, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True}
CHINESE = {"locale": "zh-TW"}

PLAIN_HAND = [5, 6, 7, 9, 10, 11, 14, 15]
WHOLE_MONTH = [0, 1, 2, 3, 4, 8, 12, 13]
FOUR_PAIRS = [16, 17, 20, 21, 24, 25, 28, 29]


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


def words(page, selector):
    """An element's text, with one plain space for any run of white space."""
    return " ".join(page.inner_text(selector).split())


def until(page, expression):
    """Wait for something to hold. `wait_for_function` needs `eval`, which the page forbids."""
    deadline = time.monotonic() + PATIENCE / 1000
    while not page.evaluate(expression):
        assert time.monotonic() < deadline, expression
        page.wait_for_timeout(50)


def faces(page, place):
    found = page.eval_on_selector_all(f"{place} .face", "all => all.map(e => e.dataset.face)")
    return [int(face) for face in found if face != "back"]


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


def is_deciding(match):
    return KOIKOI in match.view.legal_actions()


def lucky_match(*hands):
    """A one-round match with these hands, which is over as it is dealt."""
    rules = Rules.load("nintendo", rounds=1)
    rest = [card for card in rules.deck if card not in hands[0] + hands[1]]
    field = rest[::4]
    deal = Deal(dealer=0, hands=hands, field=field, stock=[n for n in rest if n not in field])
    return Match(Setup("greedy", rules, 0, 0, 0, {}), Game(rules, deals=[deal]), load("greedy"))


def is_over(match):
    return match.waiting is Waiting.NOBODY
