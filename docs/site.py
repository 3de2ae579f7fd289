"""MkDocs hooks that add the README, and the source files that pages link to, to the site."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
OUTSIDE_LINK = re.compile(r"\]\(\.\./([^)#]+)")
PAGES_AT_ROOT = {
    "README.md": "index.md",
    "README.zh-CN.md": "README.zh-CN.md",
    "CHANGELOG.md": "CHANGELOG.md",
}


def place_in_site(path):
    """A source file is served as plain text, so that a browser shows it."""
    return PAGES_AT_ROOT.get(path) or f"source/{path}.txt"


def listing(folder):
    files = (path for path in sorted(folder.rglob("*.py")))
    return "\n\n".join(f"# {path.name}\n{path.read_text(encoding='utf-8')}" for path in files)


def on_files(files, config):
    for name, page in PAGES_AT_ROOT.items():
        text = (ROOT / name).read_text(encoding="utf-8")
        text = text.replace("](docs/", "](").replace("](README.md", "](index.md")
        files.append(File.generated(config, page, content=text))
    pages = (page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
    for path in {path for text in pages for path in OUTSIDE_LINK.findall(text)} - {*PAGES_AT_ROOT}:
        source = ROOT / path
        text = listing(source) if source.is_dir() else source.read_text(encoding="utf-8")
        # The BOM tells a browser that the text is UTF-8.
        files.append(File.generated(config, place_in_site(path), content=text.encode("utf-8-sig")))
    return files


def on_page_markdown(markdown, **_):
    return OUTSIDE_LINK.sub(lambda link: f"]({place_in_site(link[1])}", markdown)
