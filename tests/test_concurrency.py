"""Worlds, templates and libraries can be shared between threads and sent to processes."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import yumina
from examples.extension import language
from tests.conftest import LIGHTHOUSE


def load():
    return (
        yumina.World.load(LIGHTHOUSE / "world.json", language),
        yumina.compile_template(
            "{{weather}} {{hp}} {{roll::1d99}} {{if gold > 40}}{{bag}}{{/if}}", language=language
        ),
        yumina.InjectionLibrary.load(LIGHTHOUSE / "injections.json", language),
    )


def play(shared, seed):
    world, template, library = shared
    chat, seen = yumina.Chat(world, library, seed=seed), []
    for turn in range(15):
        chat.say(f"去{['海边', '码头', '别处'][(seed + turn) % 3]} {turn}")
        stream = yumina.ReplyStream(world)
        reply = f"{'风晴'[turn % 2]} [gold: +{seed}, bag: push {{n: {turn}}}]"
        for character in reply + " [hp: divide 1.1] [image: a]":
            stream.feed(character)
        stream.close()
        chat.receive(stream.reply)
        seen.append((chat.prompt(), template.render(chat.context())))
    return seen, chat.state


def test_eight_threads_get_the_results_of_one():
    expected = [play(load(), seed) for seed in range(16)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(partial(play, load()), range(16))) == expected
    finally:
        sys.setswitchinterval(interval)


def test_compiled_objects_go_to_spawned_workers():
    shared = load()
    expected = [play(shared, seed) for seed in range(4)]
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(partial(play, shared), range(4))) == expected
