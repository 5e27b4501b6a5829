"""The manual's pages, taken apart.

A fence may say more after its language. `needs=gpu` keeps a block from being run, and gives the
reason. `file=zones.json` says that the block is such a file, which is then written and read.
All TOML is a site file.
"""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
NEEDS = {"gpu", "tensorrt", "jetson", "camera", "docker", "broker", "network", "data", "time"}
SHELLS = ("sh", "console")


@dataclass(frozen=True)
class Block:
    where: str
    language: str
    text: str
    needs: str | None = None
    file: str | None = None

    def commands(self):
        """Each line's words. In a console, only the lines after a prompt are commands."""
        lines = self.text.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        return [words for line in lines if (words := shlex.split(line, comments=True))]

    def shown_output(self):
        return [line for line in self.text.splitlines() if not line.startswith("$ ")]


@dataclass(frozen=True)
class Page:
    path: Path

    def __str__(self):
        return str(self.path.relative_to(ROOT))

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    def _inline(self, *kinds):
        return [c for token in self._tokens for c in token.children or () if c.type in kinds]

    @property
    def blocks(self):
        found = []
        for token in self._tokens:
            if token.type == "fence":
                language, *marks = token.info.split() or ["text"]
                marks = dict(mark.split("=") for mark in marks)
                if language == "toml":
                    marks.setdefault("file", "site.toml")
                found.append(Block(f"{self}:{token.map[0] + 1}", language, token.content, **marks))
        return found

    @property
    def spans(self):
        return [token.content for token in self._inline("code_inline")]

    @property
    def links(self):
        return [t.attrGet("href") or t.attrGet("src") for t in self._inline("link_open", "image")]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        pairs = zip(self._tokens, self._tokens[1:], strict=False)
        titles = [title.content for token, title in pairs if token.type == "heading_open"]
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))]
