"""What is shipped: the wheel, and the stub that lists the public names."""

import ast
import json
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from collections import Counter
from pathlib import Path

import pytest

import yumina
import yumina.narrator
import yumina.testing
from tests.conftest import ENVIRONMENT, LIGHTHOUSE, ROOT


def test_the_wheel_is_whole_and_runs_the_main_job_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("yumina", "grammars"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    paths = (path.relative_to(source) for path in source.glob("*/**/*") if path.is_file())
    expected = {path.as_posix().replace("grammars/", "yumina/grammars/") for path in paths}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("yumina/")} == expected
        wheel.extractall(site)

    # With -S the checkout's editable install is not loaded, so only the wheel can serve.
    environment = ENVIRONMENT | {"PYTHONPATH": f"{site}:{sysconfig.get_path('purelib')}"}

    def run(*arguments):
        return subprocess.check_output(
            [sys.executable, "-S", *arguments], cwd=site.parent, env=environment, text=True
        )

    grammars = run("-c", "from yumina.syntax.store import GRAMMARS; print(GRAMMARS)").strip()
    assert Path(grammars).is_relative_to(site)
    # In a clone, the sources hide the installed package.
    in_clone = "import yumina; print(yumina.parse_reply('a[b: +1]').text)"
    assert (
        subprocess.check_output([sys.executable, "-S", "-c", in_clone], cwd=source, env=environment)
        == b"a\n"
    )
    shown = "import yumina.play.sources as s; print(s.open_sources(None, None, 'en', None)[0].text)"
    assert "Fog Harbour" in run("-c", shown)
    inputs = [
        LIGHTHOUSE / "world.json",
        LIGHTHOUSE / "chat.json",
        "--injections",
        LIGHTHOUSE / "injections.json",
    ]
    assert (
        json.loads(run("-m", "yumina", "run", *inputs, "--json", "--lang", "zh"))["state"][
            "variables"
        ]["hp"]
        == 85
    )
    silent = """while read line; do echo '{"text": "", "effects": []}'; done"""
    with pytest.raises(subprocess.CalledProcessError) as failed:
        run("-m", "yumina", "fuzz", "--command", silent, "--conformance", "--json")
    assert json.loads(failed.value.output)["cases"] > 400


def test_the_type_stub_lists_the_public_names():
    stub = ast.parse((ROOT / "yumina" / "__init__.pyi").read_text())
    listed = {
        (node.module, name.name)
        for node in stub.body
        if isinstance(node, ast.ImportFrom)
        for name in node.names
    }
    assert listed == {(f"yumina.{module}", name) for name, module in yumina._MODULES.items()}
    assert all(getattr(yumina, name) is not None for name in dir(yumina))


def public_objects():
    modules = yumina, yumina.testing, yumina.narrator
    return {f"{m.__name__}.{name}": getattr(m, name) for m in modules for name in m.__all__}


def test_the_reference_lists_each_public_name_once():
    listed = re.findall(r"(?m)^::: (.*)", (ROOT / "docs" / "reference.md").read_text("utf-8"))
    others = ["yumina.narrator.options.Options"]
    assert sorted(listed) == sorted(
        {*public_objects(), *others} - {"yumina.narrator.NarratorEvent"}
    )


def definitions():
    """Each top-level class and function of the package, with its module's name."""
    for path in (ROOT / "yumina").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.parse(path.read_text("utf-8")).body:
            if isinstance(node, ast.ClassDef | ast.FunctionDef):
                yield module, node


def test_every_public_name_and_its_methods_have_a_docstring():
    objects = public_objects().values()
    public = {(each.__module__, each.__name__) for each in objects if hasattr(each, "__name__")}
    missing = []
    for module, node in definitions():
        if (module, node.name) in public:
            members = node.body if isinstance(node, ast.ClassDef) else []
            methods = [each for each in members if isinstance(each, ast.FunctionDef)]
            for each in (node, *methods):
                if not (each.name.startswith("_") or ast.get_docstring(each)):
                    missing.append(f"{module}: {node.name}.{each.name}")
    assert missing == []


def test_no_class_name_has_two_meanings():
    names = Counter(node.name for _, node in definitions() if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
