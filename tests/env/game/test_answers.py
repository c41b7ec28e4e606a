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
        "<answer><|begin_of_box|>11<|end_of_box|></answer>",
        "8.1 can wait, so <|begin_of_box|>11<|end_of_box|>.",
        "8.1 can wait. Answer: 11<|im_end|>",
        "<|START_THINKING|>Answer: 28<|END_THINKING|><|START_RESPONSE|>11<|END_RESPONSE|>",
        "<thought>Try <answer>28</answer>. No.</thought>11",
        "<seed:think>Try <answer>28</answer>. No.</seed:think>11",
        "[THINK]Try <answer>28</answer>. No.[/THINK]11",
        "◁think▷Try <answer>28</answer>. No.◁/think▷11",
        "<|begin_of_thought|>Answer: 28<|end_of_thought|><|begin_of_solution|>11",
        "<|channel>thought\nAnswer: 28\n<channel|>11",
        "<|open|>think<|sep|>Answer: 28\n<|close|>think<|sep|>11",
        "<|channel|>analysis<|message|>Answer: 28<|end|><|channel|>final<|message|>11<|return|>",
        "analysisTry <answer>28</answer>. No.assistantfinal11",
        "[Reasoning] 8.1 can wait. <answer>11</answer>",
        *(
            f"8.1 can wait. <answer>{wrapped}</answer>"
            for wrapped in (
                *("(11)", "{11}", "<11>", "#11", "_11_", "【11】", "‘11’", "11,", "\u200b11"),
                *("<b>11</b>", "<action>3.4</action>", "<![CDATA[11]]>", "\n- 11\n"),
                *(r"\(11\)", r"$\text{11}$", r"\boxed{{11}}", "```text\n11\n```", "(action 11)"),
            )
        ),
        "8.1 can wait. < answer >11</ answer >",
        "8.1 can wait. <final_answer>11</final_answer>",
        '8.1 can wait. <answer type="id">11<\\/answer>',
        "8.1 can wait. &lt;answer&gt;11&lt;/answer&gt;",
        r"8.1 can wait. \<answer\>11\</answer\>",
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
        "<thought>I could say <answer>3.4</answer>",
        "[THINK]<answer>3.4</answer>[/THINK]",
        "<|channel|>analysis<|message|>Answer: 11",
        "<answer>(11) (28)</answer>",
        "<answer><b>11</b> or <b>28</b></answer>",
        "<answer>1<b>1</b></answer>",
        "<answer>-11</answer>",
        "<answer>~~11~~</answer>",
        pytest.param("<think>" * 100_000 + "<answer>" * 100_000, id="long"),
    ],
)
def test_nothing_is_guessed(reply):
    with pytest.raises(IllegalMoveError, match="the legal actions are"):
        VIEW.parse_action(reply)
