import pytest
from PIL import ImageChops

from koikoi_env import CARDS, KoiKoiError
from koikoi_env.pictures import card_face


def test_a_chinese_face_differs_only_in_the_word_for_its_kind():
    for card in {card.kind: card.id for card in CARDS}.values():
        faces = (card_face(card, 100, language).convert("RGB") for language in ("en", "zh"))
        left, top, right, _ = ImageChops.difference(*faces).getbbox()
        assert (left >= 34, top > 130, right <= 80) == (True, True, True)
    with pytest.raises(KoiKoiError, match="unknown language 'ja'"):
        card_face(0, language="ja")
