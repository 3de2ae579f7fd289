"""How the command line starts quickly. It keeps parser tables, and never depends on them."""

import pytest

from tests.conftest import LIGHTHOUSE, cli
from yumina.syntax import store
from yumina.syntax.grammar import Grammar

RUN = ("run", LIGHTHOUSE / "world.json", LIGHTHOUSE / "chat.json", "--json")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "folder", tmp_path / "yumina")
    return store.folder


def test_a_run_is_the_same_with_no_tables_kept_ones_damaged_ones_and_no_place_for_them(tmp_path):
    first = cli(*RUN, XDG_CACHE_HOME=str(tmp_path))
    files = list((tmp_path / "yumina").iterdir())
    assert files
    assert cli(*RUN, XDG_CACHE_HOME=str(tmp_path)) == first
    for damage in (lambda data: data[:100] + b"\xff", lambda data: data.replace(b"\\[", b"\\{")):
        for file in files:
            file.write_bytes(damage(file.read_bytes()))
        assert cli(*RUN, XDG_CACHE_HOME=str(tmp_path)) == first
    assert cli(*RUN, XDG_CACHE_HOME=str(files[0])) == first


def test_a_result_is_made_once_for_each_set_of_arguments(folder):
    calls = []

    def make(word):
        calls.append(word)
        return [word]

    assert [store.stored(make, word) for word in "aba"] == [["a"], ["b"], ["a"]]
    assert calls == ["a", "b"]


def test_an_edit_of_an_imported_grammar_is_not_hidden(folder, tmp_path, monkeypatch):
    def stored_files():
        store._inputs.cache_clear()
        Grammar('start: "a"', ("start",)).parse("start", "a")
        return len(list(folder.iterdir()))

    monkeypatch.setattr(store, "GRAMMARS", tmp_path)
    assert (stored_files(), stored_files()) == (1, 1)
    (tmp_path / "common.lark").write_text('A: "a"')
    assert stored_files() == 2
    store._inputs.cache_clear()
