"""Write an agent's moves as prompts and completions in JSON Lines, to fine-tune a model on.

python examples/fine_tuning_data.py moves.jsonl --games 1000

The prompts are those that the `chat:` agent sends, so the tuned model can be scored as it is.
Each has about 1,800 tokens, more than TRL keeps by default: pass it `max_length=4096`.
"""

import argparse
import json
from pathlib import Path

from koikoi_agents import load
from koikoi_env import Game, KoiKoiError, Rules, chat_messages


def conversations(agent, rules, seed):
    game = Game(rules, seed)
    while not game.over:
        view = game.view(game.player)
        action = agent.act(view)
        if len(view.legal_actions()) > 1:  # A forced move teaches nothing.
            answer = {"role": "assistant", "content": f"<answer>{action}</answer>"}
            yield {"prompt": chat_messages(view), "completion": [answer]}
        game.play(action)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new file")
    parser.add_argument("--games", type=int, default=1000)
    parser.add_argument("--agent", default="champion")
    parser.add_argument("--rules", default="standard")
    parser.add_argument("--seed", type=int, default=0, help="that of the first game")
    args = parser.parse_args()
    try:
        agent, rules = load(args.agent), Rules.load(args.rules)
        with args.out.open("x", encoding="utf-8") as file:
            for seed in range(args.seed, args.seed + args.games):
                for conversation in conversations(agent, rules, seed):
                    print(json.dumps(conversation), file=file)
    except (KoiKoiError, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
