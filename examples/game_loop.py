"""Play a world against any OpenAI-compatible endpoint, with the story shown as it arrives.

    pip install openai
    export OPENAI_BASE_URL=http://localhost:8080/v1 OPENAI_API_KEY=none
    python examples/game_loop.py examples/lighthouse/world.json MODEL game.json

Type /again for another reply to your last message. The game is saved after every turn.
"""

import sys
from pathlib import Path

from openai import OpenAI

import yumina


def show(text, end="\n"):
    """A model's text must not be able to steer the terminal."""
    print("".join(c for c in text if c.isprintable() or c in "\n\t\u3000"), end=end, flush=True)


def show_events(events):
    for event in events:
        if event.kind == "text":
            show(event.text, end="")
        elif event.kind == "restart":
            show("\n(that was the model thinking)")


def generate(client, chat):
    stream, ending = yumina.ReplyStream(chat.world), None
    chunks = client.chat.completions.create(
        model=chat.model, messages=chat.prompt(budget=3000), stream=True
    )
    for chunk in chunks:
        for choice in chunk.choices or ():
            ending = choice.finish_reason or ending
            if choice.delta:
                show_events(stream.feed(choice.delta.content or ""))
    show_events(stream.close())
    print()
    if ending == "length":
        show("(The reply was cut off at the length limit, so its directives may be missing.)")
    return stream.reply


def main(world_path, model, save_path):
    for stream in (sys.stdin, sys.stdout):  # a Windows code page cannot hold most stories
        stream.reconfigure(encoding="utf-8", errors="replace")
    world, client = yumina.World.load(world_path), OpenAI()
    chat = yumina.Chat.load(save_path, world) if Path(save_path).exists() else yumina.Chat(world)
    chat.model = model
    for turn in chat.turns[-1:]:
        show(turn.text)
    for line in map(str.strip, sys.stdin):
        dropped = ()
        if line == "/again":
            dropped = (
                chat.rewind(1) if len(chat.turns) > 1 and chat.turns[-1].role == "character" else ()
            )
        elif line:
            chat.say(line)
        try:
            turn = chat.receive(generate(client, chat))
        except Exception as error:  # a connection that drops raises the HTTP library's own errors
            chat.replay(dropped)
            show(f"\n({error} Type /again to retry.)")
            continue
        for change in turn.changes:
            show(f"  {'.'.join(change.path)}: {change.old} → {change.new}")
        for fault in turn.diagnostics:
            show(f"  {fault.severity}: {fault.message}")
        chat.save(save_path)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
    except yumina.YuminaError as error:
        sys.exit(str(error))
