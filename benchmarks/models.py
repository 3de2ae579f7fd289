"""How often a turn with a real model ends in the right state, and what it costs in tokens.

    llama-server -m SmolLM2-1.7B-Instruct.gguf --port 8080
    python -m benchmarks.models http://localhost:8080/v1

It plays each of the scenes in scenes.py once in each way. It needs a model, so CI does not run it.
"""

import argparse
import copy
import json
from contextlib import suppress
from functools import partial

import openai

import yumina
from benchmarks import baselines
from benchmarks.scenes import HALVES, WORLDS
from yumina.narrator import Narrator, NarratorError, Usage

ONE_LINE_GUIDE = (
    "After the story, write each change to the state in brackets, with the variable's name and "
    '+1, -1, set "x", push "x" or delete "x", as in [{example}: -1].'
)
WAYS = {
    f"{writes}{'+grammar' if grammar else ''}": {"writes": writes, "grammar": grammar}
    for writes in ("inline", "tool", "extract")
    for grammar in (None, "llama.cpp")
}


def plain_turn(url, seed, scene):
    """What most hosts have: a guide of one line, regex passes over the reply, and no repair."""
    data = WORLDS[scene.world]
    (telling, greeting), game = data["entries"], baselines.PlainGame(data)
    state = json.dumps(game.state)
    guide = ONE_LINE_GUIDE.format(example=data["variables"][0]["id"])
    client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)
    completion = client.chat.completions.create(
        model="default",
        messages=[
            {
                "role": "system",
                "content": f"{telling['content']}\n{guide}\nState: {state}",
            },
            {"role": "assistant", "content": greeting["content"]},
            {"role": "user", "content": scene.line},
        ],
        max_tokens=data["settings"]["maxTokens"],
        temperature=data["settings"]["temperature"],
        seed=seed,
    )
    text, usage = completion.choices[0].message.content, completion.usage
    with suppress(ValueError):
        for effect in baselines.six_passes(text)[1]:
            with suppress(KeyError, TypeError, ValueError, AttributeError):
                if effect["op"] == "delete":
                    game.state[effect["path"][0]].remove(effect["value"])
                else:
                    game.write(effect["path"], effect["op"], effect["value"])
    return game.state, Usage(1, usage.prompt_tokens, usage.completion_tokens), text


def our_turn(options, url, seed, scene):
    chat = yumina.Chat(yumina.World.from_json(json.dumps(WORLDS[scene.world])), seed=seed)
    with Narrator(url, fields={"seed": seed}, timeout=600, **options) as narrator:
        try:
            *_, last = narrator.stream(chat, scene.line)
        except NarratorError as error:
            return None, Usage(), str(error)
    shown = f"{last.turn.source} => {[each.to_dict() for each in last.turn.effects]}"
    return chat.state.to_dict()["variables"], last.usage, shown


def right_state(scene):
    variables = WORLDS[scene.world]["variables"]
    state = copy.deepcopy({each["id"]: each["defaultValue"] for each in variables})
    for path, value in scene.changes.items():
        *parents, key = path.split(".")
        holder = state
        for parent in parents:
            holder = holder[parent]
        holder[key] = value
    return state


def is_right(state, scene):
    """Case does not matter."""
    return (
        json.dumps(state, sort_keys=True).lower()
        == json.dumps(right_state(scene), sort_keys=True).lower()
    )


def main():
    turns = {"plain": plain_turn, **{name: partial(our_turn, each) for name, each in WAYS.items()}}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("url", help="a llama.cpp server")
    parser.add_argument("--half", choices=HALVES, default="aside")
    parser.add_argument("--way", choices=turns, action="append", help="by default, all")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="show each turn")
    options = parser.parse_args()
    scenes = HALVES[options.half]
    print(
        "| Way | Right | Requests | Tokens read | Tokens written |\n| --- | --: | --: | --: | --: |"
    )
    for name in options.way or turns:
        right, spent = 0, Usage()
        for scene in scenes:
            state, usage, shown = turns[name](options.url, options.seed, scene)
            right, spent = right + is_right(state, scene), spent.plus(usage)
            if options.verbose:
                print(f"  {is_right(state, scene)!s:5} {scene.line} {shown!r}", flush=True)
        requests, read, written = (count / len(scenes) for count in spent)
        row = f"{name} | {right} of {len(scenes)} | {requests:.1f} | {read:.0f} | {written:.0f}"
        print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
