"""The kinds of card in Chinese, as strokes, since no font is sure to have these characters."""

from koikoi_env.cards import Kind
from koikoi_env.pictures.canvas import Canvas

_SIZE = 20  # Each character fills a square of this side, with its origin at the top left.
_STROKES = {
    "光": "M10,0.5 L10,9 M3.5,2.5 L6,7 M16.5,2.5 L14,7 M1,9.5 L19,9.5 M7.2,9.5 Q7,17 1,19 "
    "M12.4,9.5 L12.4,17 Q12.4,18.6 14,18.6 L17.3,18.6 Q19,18.6 19,15",
    "種": "M7,1.3 L1,2.8 M0.3,6.8 L7.6,6.8 M4,2.2 L4,19.6 M4,7 Q3,12 0.3,14.6 M4.4,9.6 L7.2,12.6 "
    "M18.8,0.9 L9,1.9 M8.2,4.7 L19.8,4.7 M9.7,13 L9.7,7.4 18.3,7.4 18.3,13 9.7,13 "
    "M9.7,10.2 L18.3,10.2 M14,1.5 L14,18.7 M9,15.8 L19,15.8 M8,18.7 L20,18.7",
    "短": "M3.2,0.6 Q2.6,4.6 0.6,7 M2.4,4.4 L8.4,4.4 M0.4,10 L8.8,10 M4.8,4.4 L4.8,10 "
    "Q4.6,16 0.8,19 M5,13 L8,16.6 M9.6,2 L19.4,2 M11,11 L11,5.8 18,5.8 18,11 11,11 "
    "M11.6,13.2 L12.8,17 M17.4,13.2 L16,18.4 M8.6,18.6 L19.8,18.6",
    "冊": "M3,19.4 L3,1.8 17,1.8 17,17.4 Q17,19 14.6,19 M0.4,10 L19.6,10 M7.7,1.8 L7.7,18.4 "
    "M12.3,1.8 L12.3,18.4",
    "粕": "M4.8,0.5 L4.8,19.6 M1,2.4 L2.3,6.4 M8.6,2.4 L7.3,6.4 M0.4,8.8 L9.2,8.8 "
    "M4.8,9 Q3.4,13.6 0.4,16.2 M5.2,11.4 L8.6,14.8 M14.8,0.5 L13.8,4.6 "
    "M11.2,19.4 L11.2,4.6 18.6,4.6 18.6,19.4 M11.2,11.2 L18.6,11.2 M11.2,17.8 L18.6,17.8",
}
_WORDS = {Kind.BRIGHT: "光", Kind.ANIMAL: "種", Kind.RIBBON: "短冊", Kind.CHAFF: "粕"}


def draw_kind_word(canvas: Canvas, kind: Kind, ink: str) -> None:
    """Write a kind's name, centred on the canvas's origin."""
    word = _WORDS[kind]
    for place, character in enumerate(word):
        left = (place - len(word) / 2) * (_SIZE + 1)
        canvas.at(left, -_SIZE / 2).line(_STROKES[character], ink, 1.7)
