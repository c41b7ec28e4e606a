import pytest

from koikoi_env import Game, IllegalMoveError
from support import stacked_deal

VIEW = Game(deals=[stacked_deal("8.1 1.3 3.4 2.2 3.2 6.2 12.1 10.1")]).view(0)


@pytest.mark.parametrize(
    "reply",
    [
        "<answer>3.4</answer>",
        "<ANSWER>\n11  3.4 cherry chaff: stays on the field\n</ANSWER> Good luck with 8.1!",
        "I keep 8.1. <answer>11",  # A server drops the closing tag if it is a stop sequence.
        r"\boxed{3.4}",
        r"So not 8.1, but $\boxed{\text{cherry chaff}}$.",
        "<think>8.1 is tempting, but no.</think>\n3.4",
        "<think>Perhaps <answer>8.1</answer>?</think>\n3.4",
        "8.1 is tempting. Final answer: 8.1? No.</think>\n\n3.4",
        "<answer>3.4</answer><think>Or <answer>8.1</answer>",
        "The moon, 8.1, can wait. So can 2.2.\nFinal answer: 11",
        "8.1 can wait. **Final Answer:** 3.4.\nI hope that 12.1 comes later.",
        "8.1 can wait.\n**Final answer**:\n\n11",
        r"8.1 can wait. The final answer is $\boxed{11}$",
        "Thought: 8.1 can wait.\nAction: 11",
        '```json\n{"action": 11}\n```',
        '{"action": 11, "reason": "8.1 can wait"}',
        '{\n  "reason": "8.1 can wait, I think",\n  "action": "3.4"\n}',
        "<answer>8.1</answer> No, wait. <answer>3.4</answer>",
        r"\boxed{8.1} was wrong. Final answer: <answer>3.4</answer>",
        "8.1 can wait.\n\n### Final Answer\n**11**",
        "8.1 can wait.\r\n\r\n**Final Answer**\r\n11\r\n",
        "**Final answer:** **11** (3.4 cherry chaff)",
        "Final answer: `3.4` (cherry chaff)",
        "<answer>Answer: __11__</answer>",
        r"\(\boxed{\mathbf{11}}\)",
        "{'action': '3.4', 'why': '8.1 can wait'}",
        "＜answer＞３．４＜／answer＞",
        "<think>8.1?</think>\nI’ll play **3.4**.",
        "I will play the cherry chaff.",
        "The answer is 11.",
        "<answer>11</answer>\nThat is my final answer\n",
        "My move is: 3.4",
        "答案 answer：１１",
        pytest.param("Hmm, 8.1. " * 100_000 + "<answer>11</answer>", id="long"),
    ],
)
def test_reasoning_is_ignored_and_the_last_marked_answer_counts(reply):
    assert VIEW.parse_action(reply) == 11


@pytest.mark.parametrize(
    "reply",
    [
        "3.4 or 8.1",
        "8.1 is tempting, but no.\n3.4",
        "Anything but 3.4",
        "1*1",
        "I will not play 3.4.",
        "I'll play 3.4, or 8.1.",
        "Final answer: **11** or **28**",
        "Final answer: 3.4 (or 8.1)",
        "Final answer: 11 (8.1 moon)",
        "<answer>3.4 or 8.1</answer>",
        "<answer>3.4, 8.1</answer>",
        '{"action": [11, 28]}',
        '{"action": "3.4, 8.1"}',
        "<answer>11 28</answer>",
        "<answer>3.4</answer> No: <answer>1.1</answer>",
        "<answer>3.4</answer> No: <answer></answer>",
        "<think>Final answer: 3.4</think>",
        "<think>I could say <answer>3.4</answer>",
        '{"action": ["3.4", "8.1"]}',
        '{"action": true}',
        pytest.param("<think>" * 100_000 + "<answer>" * 100_000, id="long"),
    ],
)
def test_nothing_is_guessed(reply):
    with pytest.raises(IllegalMoveError, match="the legal actions are"):
        VIEW.parse_action(reply)
