"""What the manual names exists: in every block, run or not, and in the running text."""

import ast
import inspect
import re
import subprocess
from importlib import import_module
from pkgutil import resolve_name

import pytest
import typer
from tests.docs.pages import NEEDS, PAGES, ROOT, SHELLS, Page

import geovis_edge as gv
from geovis_edge.cli.main import app

COMMANDS = typer.main.get_command(app).commands
REFERENCE = Page(ROOT / "docs" / "reference.md")

each_page = pytest.mark.parametrize("page", PAGES, ids=str)


def options_of(command):
    names = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    return {name for name in names if name.startswith("--")}


def texts(page):
    """Each code span, and each line of a shell."""
    lines = [" ".join(w) for b in page.blocks if b.language in SHELLS for w in b.commands()]
    return [*page.spans, *lines]


def found(pattern, page):
    return [match for text in texts(page) for match in re.findall(pattern, text)]


@each_page
def test_links_lead_to_files_and_headings(page):
    for link in page.links:
        if not re.match("https?:", link):
            file, _, anchor = link.partition("#")
            path = (page.path.parent / file).resolve() if file else page.path
            assert path.exists(), link
            assert not anchor or anchor in Page(path).anchors, link


def test_the_readme_leads_to_every_page():
    assert {str(page) for page in PAGES[1:]} <= {link.partition("#")[0] for link in PAGES[0].links}


@each_page
def test_commands_have_these_options(page):
    for name, rest in found(r"(?:^|\s)geovis ([a-z]+)\b([^|;&]*)", page):
        assert name in COMMANDS
        assert set(re.findall(r"--[\w-]+", rest)) <= {*options_of(COMMANDS[name]), "--help"}


@each_page
def test_shell_blocks_parse(page):
    for block in page.blocks:
        assert not block.needs or set(block.needs.split(",")) <= NEEDS, block.where
        if block.language == "sh":
            subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
            for words in block.commands():
                if words[0] == "geovis" and not {"|", ">", "&&", "--help"} & set(words):
                    COMMANDS[words[1]].make_context(words[1], words[2:])


@each_page
def test_chores_scripts_extras_and_files_exist(page):
    for target in found(r"^make ([\w-]+)", page):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for module, rest in found(r"python3? -m (benchmarks[a-z0-9_.]*[a-z0-9])(?![\w.])(.*)", page):
        source = (ROOT / f"{module.replace('.', '/')}.py").read_text().replace("_", "-")
        for option in re.findall(r"--(?:no-)?([\w-]+)", rest):
            assert re.search(rf"--(no-)?{option}\b|\b{option}:", source), (module, option)
    extras = (ROOT / "pyproject.toml").read_text().partition("[project.optional-dependencies]")[2]
    for listed in found(r"(?:\.|geovis-edge)\[([\w,]+)\]", page):
        assert all(f"\n{extra} = [" in extras for extra in listed.split(",")), listed
    for path in found(r"(?<![\w/.-])(?:export|benchmarks|examples|csrc|tests|\.ci)/[\w./-]*", page):
        assert (ROOT / path).exists(), path


@each_page
def test_python_names_and_keywords_exist(page):
    for name in found(r"\b(?:gv|geovis_edge)\.([\w.]*\w)", page):
        resolve_name(f"geovis_edge.{name}")
    for block in page.blocks:
        if block.language == "python":
            check_names(ast.parse(block.text, block.where))


def check_names(tree):
    ours = {"gv": gv}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("geovis_edge"):
            import_module(node.module)
            ours |= {
                n.asname or n.name: resolve_name(f"{node.module}.{n.name}") for n in node.names
            }

    def value_of(node):
        if isinstance(node, ast.Attribute) and (owner := value_of(node.value)):
            return getattr(owner, node.attr)
        return ours.get(node.id) if isinstance(node, ast.Name) else None

    for node in ast.walk(tree):
        value_of(node)
        if isinstance(node, ast.Call) and (function := value_of(node.func)):
            keywords = {keyword.arg: None for keyword in node.keywords if keyword.arg}
            inspect.signature(function).bind_partial(*node.args, **keywords)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_each_option_of_a_command(name):
    section = REFERENCE.path.read_text().partition(f"### `geovis {name}`")[2].partition("\n#")[0]
    assert set(re.findall(r"--\w[\w-]*", section)) <= options_of(COMMANDS[name])
    for option in COMMANDS[name].params:
        names = [name for name in (*option.opts, *option.secondary_opts) if name.startswith("--")]
        assert not names or any(name in section for name in names), names


def test_the_reference_has_each_public_name():
    listed = set(re.findall(r"\bgv\.(\w+)", " ".join(REFERENCE.spans)))
    assert listed == {*gv.__all__, *gv._LAZY}
