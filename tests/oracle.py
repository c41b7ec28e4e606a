"""Koi-Koi a second time, naively: sets of ids, and turns that read as the rules do.

It imports nothing from the product. `rules` is a plain table, as `Rules.to_dict` gives.
"""

from collections import Counter
from dataclasses import dataclass, field

STOP, KOIKOI = 48, 49


def cards(codes):
    """The ids of cards written as "1.1 8.2"."""
    pairs = (code.split(".") for code in codes.split())
    return [4 * (int(month) - 1) + int(place) - 1 for month, place in pairs]


DECK = set(range(48))
BRIGHTS = set(cards("1.1 3.1 8.1 11.1 12.1"))
ANIMALS = set(cards("2.1 4.1 5.1 6.1 7.1 8.2 9.1 10.1 11.2"))
RIBBONS = set(cards("1.2 2.2 3.2 4.2 5.2 6.2 7.2 9.2 10.2 11.3"))
CHAFF = DECK - BRIGHTS - ANIMALS - RIBBONS
RED = set(cards("1.2 2.2 3.2"))
BLUE = set(cards("6.2 9.2 10.2"))
BOAR_DEER_BUTTERFLY = set(cards("6.1 7.1 10.1"))
BIRDS = set(cards("2.1 4.1 8.2"))
CURTAIN, MOON, CUP, RAIN_MAN = cards("3.1 8.1 9.1 11.1")


def month_of(card):
    return card // 4 + 1


def month_counts(some_cards):
    return sorted(Counter(map(month_of, some_cards)).values())


def is_lucky(hand):
    return 4 in month_counts(hand) or month_counts(hand) == [2, 2, 2, 2]


def is_dealt_again(rules, hands, table):
    if rules.get("redeal_four_pairs_on_field") and month_counts(table) == [2, 2, 2, 2]:
        return True
    groups = [table, *hands] if rules["redeal_four_in_hand"] else [table]
    return any(4 in month_counts(group) for group in groups)


def total(rules, pile, month, calls):
    pile = set(pile)
    spoiled = rules["rain_voids_viewing"] and RAIN_MAN in pile
    piles = [pile]
    if rules["sake_cup"] == "wild" and CUP in pile:
        piles += [pile | {other} for other in set(rules.get("deck", DECK)) - pile]
    if "yaku" in rules:
        rows = _rows(rules, month)
        return max(_total_by_rows(rules, rows, pile, each, calls) for each in piles)
    return max(
        _brights(rules, each)
        + _ribbons(rules, each)
        + _animals(rules, each)
        + _chaff(rules, each)
        + (0 if spoiled else _viewings(rules, each, calls))
        + (rules["points"]["month_cards"] if set(range(4 * month - 4, 4 * month)) <= each else 0)
        for each in piles
    )


def _brights(rules, pile):
    held, dry = len(pile & BRIGHTS), len(pile & BRIGHTS - {RAIN_MAN})
    fits = {
        "five_brights": held == 5,
        "four_brights": dry == 4,
        "rainy_four_brights": dry >= 3 and RAIN_MAN in pile,
        "three_brights": (held if rules["rain_man_in_three_brights"] else dry) >= 3,
    }
    return max(rules["points"][key] if fit else 0 for key, fit in fits.items())


def _counted(points, held, needed):
    return points + held - needed if points and held >= needed else 0


def _ribbons(rules, pile):
    points, held = rules["points"], len(pile & RIBBONS)
    sets = [points["red_ribbons"] * (pile >= RED), points["blue_ribbons"] * (pile >= BLUE)]
    sets = [worth for worth in sets if worth]
    both = points["red_and_blue_ribbons"] * (pile >= RED | BLUE)
    if sets and rules["ribbon_sets_grow"]:
        return sum(sets) + both + held - 3 * len(sets)
    return sum(sets) + both + _counted(points["ribbons"], held, 5)


def _animals(rules, pile):
    points, held = rules["points"], len(pile & ANIMALS)
    trio = points["boar_deer_butterfly"] * (pile >= BOAR_DEER_BUTTERFLY)
    birds = points["birds"] * (pile >= BIRDS)
    if trio and rules["animal_set_grows"]:
        return trio + birds + held - 3
    return trio + birds + _counted(points["animals"], held, 5)


def _chaff(rules, pile):
    chaff = CHAFF | {CUP} if rules["sake_cup"] == "chaff" else CHAFF
    return _counted(rules["points"]["chaff"], len(pile & chaff), 10)


def _viewings(rules, pile, calls):
    points = rules["points"]
    if points["drinking_party"] and pile >= {CURTAIN, MOON, CUP}:
        return points["drinking_party"]
    worth = 0
    for key, sight in (("flower_viewing", CURTAIN), ("moon_viewing", MOON)):
        if points[key] and pile >= {sight, CUP}:
            worth += (calls and rules["viewing_after_call"]) or points[key]
    return worth


def _rows(rules, month):
    """Every yaku as a row, for rules that add or change some."""
    dry = BRIGHTS - {RAIN_MAN}
    rain = {"spoiled_by": [RAIN_MAN] * rules["rain_voids_viewing"]}
    viewing = rain | {"after_call": rules["viewing_after_call"]}
    trio = {"each_more": 1, "more_from": ANIMALS, "replaces": ["animals"]}
    trio = trio if rules["animal_set_grows"] else {}
    ribbons = {"each_more": 1, "more_from": RIBBONS, "replaces": ["ribbons"]}
    ribbons = ribbons if rules["ribbon_sets_grow"] else {}
    three = BRIGHTS if rules["rain_man_in_three_brights"] else dry
    chaff = CHAFF | {CUP} if rules["sake_cup"] == "chaff" else CHAFF
    party = {"cards": {CURTAIN, MOON, CUP}, "replaces": ["flower_viewing", "moon_viewing"]}
    rows = {
        "five_brights": {"cards": BRIGHTS},
        "four_brights": {"cards": dry},
        "rainy_four_brights": {"cards": BRIGHTS, "needed": 4, "requires": [RAIN_MAN]},
        "three_brights": {"cards": three, "needed": 3},
        "red_ribbons": {"cards": RED} | ribbons,
        "blue_ribbons": {"cards": BLUE} | ribbons,
        "red_and_blue_ribbons": {"cards": RED | BLUE},
        "boar_deer_butterfly": {"cards": BOAR_DEER_BUTTERFLY} | trio,
        "flower_viewing": {"cards": {CURTAIN, CUP}} | viewing,
        "moon_viewing": {"cards": {MOON, CUP}} | viewing,
        "drinking_party": party | rain,
        "animals": {"cards": ANIMALS, "needed": 5, "each_more": 1},
        "ribbons": {"cards": RIBBONS, "needed": 5, "each_more": 1},
        "chaff": {"cards": chaff, "needed": 10, "each_more": 1},
        "birds": {"cards": BIRDS},
        "month_cards": {"cards": DECK, "needed": 4, "month_only": True},
    }
    brights = sorted(list(rows)[:4], key=lambda key: -rules["points"][key])
    for key in brights:
        rows[key]["replaces"] = brights[brights.index(key) + 1 :]
    for key, changes in rules["yaku"].items():
        rows[key] = rows.get(key, {}) | changes
    for row in rows.values():
        row.setdefault("needed", len(row["cards"]))
        row["cards"] = {
            c for c in row["cards"] if not row.get("month_only") or month_of(c) == month
        }
    return {key: row for key, row in rows.items() if rules["points"][key]}


def _total_by_rows(rules, rows, captured, pile, calls):
    complete = {
        key: row
        for key, row in rows.items()
        if len(pile & row["cards"]) >= row["needed"]
        and pile >= set(row.get("requires", ()))
        and captured.isdisjoint(row.get("spoiled_by", ()))
    }
    struck_out = {key for row in complete.values() for key in row.get("replaces", ())}
    left = {key: row for key, row in complete.items() if key not in struck_out}
    if all(row.get("needs_another") for row in left.values()):
        return 0
    both_sets = rules["ribbon_sets_grow"] and {"red_ribbons", "blue_ribbons"} <= left.keys()
    total = 0
    for key, row in left.items():
        more = len(pile & (row["cards"] | set(row.get("more_from", ())))) - row["needed"]
        if both_sets and key == "red_ribbons":
            more = max(more - left["blue_ribbons"]["needed"], 0)
        if both_sets and key == "blue_ribbons":
            more = 0
        total += (calls and row.get("after_call")) or rules["points"][key]
        total += more * row.get("each_more", 0)
    return total


def payment(rules, yaku_total, own_calls, other_calls):
    paid = {
        "calls_plus_one": yaku_total * (own_calls + other_calls + 1),
        "calls": yaku_total * max(1, own_calls + other_calls),
        "opponent_doubles": yaku_total * (2 if other_calls else 1),
        "own_calls": yaku_total + own_calls if own_calls <= 3 else yaku_total * (own_calls - 2),
        "own_plus_one_opponent_doubles": yaku_total * (1 + own_calls) * (1 + min(other_calls, 1)),
    }[rules["koikoi_bonus"]]
    return 2 * paid if 0 < rules["double_from"] <= yaku_total else paid


@dataclass
class Turn:
    seat: int
    played: int
    played_captures: tuple = ()
    drawn: int | None = None
    drawn_captures: tuple = ()
    called: bool = False


@dataclass
class Round:
    """`play()` yields the legal actions and is sent the one chosen, until `points` is set."""

    rules: dict
    month: int
    dealer: int
    hands: list
    table: set
    stock: list
    piles: list = field(default_factory=lambda: [set(), set()])
    calls: list = field(default_factory=lambda: [0, 0])
    turns: list = field(default_factory=list)
    pending: int | None = None
    points: tuple | None = None

    def total(self, seat):
        return total(self.rules, self.piles[seat], self.month, self.calls[seat])

    def play(self):
        points = self.rules["points"]
        lucky = [seat for seat in (0, 1) if points["lucky_hand"] and is_lucky(self.hands[seat])]
        if lucky:
            return self._pay(lucky[0], points["lucky_hand"] if len(lucky) == 1 else 0)
        for number in range(2 * len(self.hands[0])):
            self.player = seat = (self.dealer + number) % 2
            before = self.total(seat)
            turn = Turn(seat, (yield sorted(self.hands[seat])))
            self.turns.append(turn)
            self.hands[seat].remove(turn.played)
            turn.played_captures = yield from self._meet(seat, turn.played)
            turn.drawn = self.stock.pop(0)
            turn.drawn_captures = yield from self._meet(seat, turn.drawn)
            after = self.total(seat)
            if after > before:
                spent = 0 < self.rules["call_limit"] <= sum(self.calls)
                if spent or not self.hands[seat] or (yield [STOP, KOIKOI]) == STOP:
                    paid = payment(self.rules, after, self.calls[seat], self.calls[1 - seat])
                    return self._pay(seat, paid)
                self.calls[seat] += 1
                turn.called = True
        holders = [turn.seat for turn in self.turns if turn.called and self.total(turn.seat)]
        if holders and self.rules.get("pay_held_yaku"):
            seat = holders[-1]
            calls = self.calls[seat], self.calls[1 - seat]
            return self._pay(seat, payment(self.rules, self.total(seat), *calls))
        if holders and self.rules.get("privilege_needs_no_yaku"):
            return self._pay(self.dealer, 0)
        return self._pay(self.dealer, points["dealer_privilege"])

    def _meet(self, seat, card):
        met = sorted(other for other in self.table if month_of(other) == month_of(card))
        if len(met) == 2:
            self.pending = card
            met = [(yield met)]
            self.pending = None
        if met:
            self.table -= set(met)
            self.piles[seat] |= {card, *met}
        else:
            self.table.add(card)
        return tuple(met)

    def _pay(self, seat, paid):
        self.points = (paid, -paid) if seat == 0 else (-paid, paid)


class Match:
    """`deal_for(n)` gives the cards of round n. Only the first round's dealer is taken from it."""

    def __init__(self, rules, deal_for):
        self.rules, self.deal_for = rules, deal_for
        self.scores, self.history = (0, 0), []
        self._moves = self._play_rounds()
        self.legal = next(self._moves, [])

    def play(self, action):
        assert action in self.legal
        try:
            self.legal = self._moves.send(action)
        except StopIteration:
            self.legal = []

    def _play_rounds(self):
        rules, dealer = self.rules, self.deal_for(1).dealer
        for number in range(1, rules["rounds"] + 1):
            deal = self.deal_for(number)
            assert not is_dealt_again(rules, deal.hands, deal.field)
            assert sorted(deal.deck) == sorted(rules.get("deck", DECK))
            assert [*map(len, deal.hands)] == [rules.get("hand_size", 8)] * 2
            assert len(deal.field) == rules.get("field_size", 8)
            month = (rules["first_month"] + number - 2) % 12 + 1
            hands = [set(hand) for hand in deal.hands]
            self.round = Round(rules, month, dealer, hands, set(deal.field), list(deal.stock))
            yield from self.round.play()
            self.history.append(self.round)
            paid = self.round.points[0]
            self.scores = (self.scores[0] + paid, self.scores[1] - paid)
            if rules.get("deal_alternates"):
                dealer = 1 - dealer
            elif paid:
                dealer = 0 if paid > 0 else 1
            elif rules["deal_passes_after_draw"]:
                dealer = 1 - dealer
            if 0 < rules["starting_points"] <= abs(self.scores[0]):
                return
