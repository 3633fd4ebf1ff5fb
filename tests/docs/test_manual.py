"""What the manual links to and names exists, and its generated pages are up to date."""

import ast
import re
import runpy
import shlex
from pathlib import Path
from pkgutil import resolve_name

import pytest
from markdown_it import MarkdownIt

from partsight.cli._main import _application
from partsight.core.reasons import catalogue

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]}
COMMANDS_PAGE = PAGES[DOCS / "reference/commands.md"]
GENERATOR = runpy.run_path(str(DOCS / "make_reference.py"))
OTHER_PROGRAMS = ("dask ", "openssl ", "python ", "curl ", ".venv\\Scripts\\pip ")


def tokens(text):
    for block in MarkdownIt().enable("table").parse(text):
        yield block
        yield from block.children or ()


def anchors(page):
    """As GitHub makes them from the headings."""
    blocks = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    headings = [blocks[index + 1].content for index, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(pages):
    for page, text in pages.items():
        for token in tokens(text):
            if target := token.attrGet("href") or token.attrGet("src"):
                name, _, anchor = target.partition("#")
                yield page, (page.parent / name).resolve() if name else page, anchor


def code_lines():
    """Each line of code in the manual, whether in a block or within a sentence."""
    for page, text in PAGES.items():
        for token in tokens(text):
            if token.type in ("fence", "code_inline"):
                yield from ((page.name, token.info, line) for line in token.content.splitlines())


@pytest.mark.parametrize("name", GENERATOR["PAGES"])
def test_generated_page_is_up_to_date(name):
    assert PAGES[DOCS / "reference" / name] == GENERATOR["PAGES"][name](), "run: python docs/make_reference.py"


def test_reference_gives_an_options_limits_and_default():
    row = re.search(r"^\| `--false-alarm-percent` \|.*", COMMANDS_PAGE, re.MULTILINE)[0]
    assert row.endswith("| 0.01 to 50 | 5 |")


def test_every_link_and_anchor_resolves():
    changelog = {ROOT / "CHANGELOG.md": (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")}
    broken = [
        (page.name, target.name, anchor)
        for page, target, anchor in links(PAGES | changelog)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_readme_links_every_page_and_every_picture_is_shown():
    readme = ROOT / "README.md"
    assert PAGES.keys() - {target for _, target, _ in links({readme: PAGES[readme]})} == {readme}
    pictures = {path for path in (DOCS / "pictures").iterdir() if path.suffix in (".jpg", ".svg")}
    assert pictures - {target for _, target, _ in links(PAGES)} == set()


def test_every_option_that_is_named_exists():
    known = {"--help", "--version", *re.findall(r"^\| `(--[\w-]+)`", COMMANDS_PAGE, re.MULTILINE)}
    named = {
        (page, option)
        for page, _, line in code_lines()
        if not line.startswith(OTHER_PROGRAMS)
        for option in re.findall(r"(?<![\w-])--[a-z][\w-]*", line)
    }
    assert {(page, option) for page, option in named if option not in known} == set()


def test_every_command_line_is_accepted():
    lines = [line for _, language, line in code_lines() if language == "sh" and line.startswith("partsight ")]
    assert len(lines) > 40
    for line in lines:
        arguments = [word for word in shlex.split(line, comments=True)[1:] if not word.startswith("$")]
        _application(arguments).parse_args(arguments, exit_on_error=False)


def test_every_python_name_that_is_shown_can_be_imported():
    names = set()
    for _, language, line in code_lines():
        names |= set(re.findall(r"(?<![\w/.\\])partsight(?:\.\w+)+", line))
        if language == "python" and line.startswith("from partsight"):
            (statement,) = ast.parse(line).body
            names |= {f"{statement.module}.{alias.name}" for alias in statement.names}
    assert {"partsight.outline_photo", "partsight.scan.segment"} <= names
    for name in names - {"partsight.cmd"}:
        resolve_name(name)


def test_every_reason_code_that_is_explained_exists():
    table = re.search(r"\| If the `reason_code`.*?\n\n", PAGES[DOCS / "reference/surfaces.md"], re.DOTALL)[0]
    codes = set(re.findall(r"`(\w+(?:-\w+)+)`", table))
    assert "ra-near-limit" in codes
    assert codes - catalogue("en").keys() == set()
