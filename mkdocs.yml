site_name: Yumina for Python
site_dir: dist/site
use_directory_urls: false
exclude_docs: |
  site.py
  __pycache__/
hooks: [docs/site.py]
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            members_order: source
nav:
  - index.md
  - tutorial.md
  - Play and write: [playground.md, narrator.md, cards.md, command-line.md, editors.md]
  - Worlds: [state.md, replies.md, templates.md, injections.md, rules.md]
  - Build on it: [chat.md, servers.md, decoding.md, extending.md, fuzzing.md]
  - Look up: [reference.md, diagnostics.md, limits.md, performance.md, decisions.md]
  - The project: [architecture.md, CHANGELOG.md, README.zh-CN.md]
