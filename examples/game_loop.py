"""Play a world against any OpenAI-compatible server, with the story shown as it arrives.

    pip install '.[models]'
    export OPENAI_BASE_URL=http://localhost:8080/v1
    python examples/game_loop.py examples/lighthouse/world.json MODEL game.json

Type /again for another reply to your last message. The game is saved after every turn.
"""

import sys
from pathlib import Path

import yumina
from yumina.narrator import Narrator


def show(text, end="\n"):
    """A model's text must not be able to steer the terminal."""
    print("".join(c for c in text if c.isprintable() or c in "\n\t\u3000"), end=end, flush=True)


def show_events(events):
    for event in events:
        if event.kind == "text":
            show(event.text, end="")
        elif event.kind == "restart":
            show("\n(that was the model thinking)")
        elif event.kind == "turn":
            show("")
            for change in event.turn.changes:
                show(f"  {'.'.join(change.path)}: {change.old} → {change.new}")
            for fault in event.turn.diagnostics:
                show(f"  {fault.severity}: {fault.message}")


def main(world_path, model, save_path):
    for stream in (sys.stdin, sys.stdout):  # a Windows code page cannot hold most stories
        stream.reconfigure(encoding="utf-8", errors="replace")
    world = yumina.World.load(world_path)
    narrator = Narrator(model=model, writes="inline", budget=3000)
    chat = yumina.Chat.load(save_path, world) if Path(save_path).exists() else yumina.Chat(world)
    for turn in chat.turns[-1:]:
        show(turn.text)
    for line in filter(None, map(str.strip, sys.stdin)):
        try:
            if line == "/again" and chat.state.turn_count > 0:
                show_events(narrator.stream(chat, purpose="alternative"))
            else:
                show_events(narrator.stream(chat, line))
        except yumina.YuminaError as error:
            show(f"\n({error}. Nothing has changed, so type that again.)")
        chat.save(save_path)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
    except yumina.YuminaError as error:
        sys.exit(str(error))
