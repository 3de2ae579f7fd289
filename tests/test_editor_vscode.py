"""What can be known of the VS Code extension without running it."""

import json
import re

import yumina
from tests.conftest import ROOT

FOLDER = ROOT / "editors" / "vscode"
CODE = (FOLDER / "extension.js").read_text(encoding="utf-8")


def read(name):
    return json.loads((FOLDER / name).read_bytes())


def test_an_untrusted_workspace_can_set_only_its_world():
    manifest = read("package.json")
    settings = {f"yumina.{name}" for name in re.findall(r'\.get\("(\w+)"\)', CODE)}
    assert settings == set(manifest["contributes"]["configuration"]["properties"])
    restricted = manifest["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"]
    assert settings - set(restricted) == {"yumina.world"}
    assert manifest["version"] == yumina.__version__


def test_every_text_is_translated():
    keys = set(re.findall(r"%(\w+)%", json.dumps(read("package.json"))))
    assert keys == set(read("package.nls.json")) == set(read("package.nls.zh-cn.json"))
    texts = re.findall(r"""\bt\(\s*(["'])(.*?)(?<!\\)\1""", CODE)
    assert {text.replace("\\'", "'") for _, text in texts} == set(
        read("l10n/bundle.l10n.zh-cn.json")
    )
