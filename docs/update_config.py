"""Rewrite the generated part of config.md from the classes that validate settings."""

from pathlib import Path

from fairline.cli.reference import markdown

page = Path(__file__).with_name("config.md")
introduction = page.read_text(encoding="utf-8").partition("## Configs\n")[0]
page.write_text(introduction + markdown(), encoding="utf-8")
