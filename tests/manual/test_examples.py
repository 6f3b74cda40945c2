"""Every fenced block of the README and the manual is run, page by page, or fails for its language.

python    runs; if it starts with `>>>`, what it prints is compared too
sh        each `strucker` line must succeed
console   the same after `$ `, and its standard output is compared
text      no example, such as a formula or the layout of a file

Numbers are compared to one unit in their last digit, and `...` stands for any text.
"""

import doctest
import io
import re
import shlex
import sys
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from types import ModuleType

import matplotlib.pyplot as plt
import pytest
from distributed import LocalCluster
from sybil import Document
from sybil.evaluators.doctest import NUMBER, OutputChecker
from sybil.example import SybilFailure
from sybil.parsers.markdown import CodeBlockParser, PythonCodeBlockParser
from sybil.parsers.markdown.lexers import FencedCodeBlockLexer

from strucker.cli.app import main

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | NUMBER
INSTALLATION = re.compile(r"(make|(python3? -m )?pip install|python3? -m venv)( |$)")


def run_line(line):
    """The standard output of a command. It runs in this process, which saves importing everything again."""
    words = shlex.split(line, comments=True)
    with ExitStack() as stack:
        environment = stack.enter_context(pytest.MonkeyPatch.context())
        while words and re.match(r"[A-Z_]+=", words[0]):
            environment.setenv(*words.pop(0).split("=", 1))
        if not words or INSTALLATION.match(" ".join(words)):
            return ""
        if words[:2] == ["python", "-m"] and words[2].startswith("benchmarks"):
            # These take minutes, on data that is not distributed.
            module = ROOT / words[2].replace(".", "/")
            assert module.is_dir() or module.with_suffix(".py").is_file(), f"No such benchmark: {line}"
            return ""
        assert words[0] == "strucker", f"This test cannot run: {line}"
        if "--scheduler" in words:
            cluster = LocalCluster(
                n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
            )
            words[words.index("--scheduler") + 1] = stack.enter_context(cluster).scheduler_address
        output = stack.enter_context(redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")))
        assert main(words[1:]) == 0, f"Failed: {line}"
    output.seek(0)
    return output.read()


def run_script(example):
    for line in example.parsed.replace("\\\n", "").splitlines():
        run_line(line)


def run_transcript(example):
    before, *steps = re.split(r"^\$ ", example.parsed, flags=re.MULTILINE)
    assert not before, "A console block starts with '$ '."
    for step in steps:
        line, _, shown = step.partition("\n")
        printed = run_line(line)
        if not OutputChecker().check_output(shown, printed, FLAGS):
            return f"{line} printed:\n{printed}"


def check_language(example):
    language, source = example.region.lexemes["language"], example.region.lexemes["source"]
    is_prose = language == "text" and not re.search(r"^(>>>|\$|strucker) ", source, flags=re.MULTILINE)
    if not is_prose and not language.startswith("{"):  # braces mark a directive of Sphinx
        return "This block would not be run. Mark it as python, sh or console."


def other_blocks(document):
    for region in FencedCodeBlockLexer(language=".*")(document):
        if region.lexemes["language"] not in ("python", "sh", "console"):
            region.evaluator = check_language
            yield region


def run_page(path):
    document = Document.parse(
        str(path),
        PythonCodeBlockParser(doctest_optionflags=FLAGS),
        CodeBlockParser("sh", run_script),
        CodeBlockParser("console", run_transcript),
        other_blocks,
    )
    # A page is a script, so that pickle finds its classes and `if __name__ == "__main__"` holds.
    script = ModuleType("__main__")
    document.namespace = vars(script)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", script)
        for example in document.examples():
            example.evaluate()


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("page", PAGES)
def test_examples(page):
    plt.switch_backend("agg")
    run_page(ROOT / page)
    plt.close("all")


@pytest.mark.parametrize(
    ("language", "source"),
    [
        ("python", "if __name__ == '__main__':\n    assert False"),
        ("python", ">>> 0.5\n0.7"),
        ("sh", "strucker evaluate --no-such-option"),
        ("sh", "struckr --version"),
        ("sh", "python -m benchmarks.absent"),
        ("console", "$ strucker --version\nanother program"),
        ("text", "strucker --version"),
        ("py", "pass"),
        ("", "pass"),
    ],
)
def test_a_wrong_or_unrunnable_example_fails(language, source, tmp_path):
    (tmp_path / "page.md").write_text(f"```{language}\n{source}\n```\n")
    with pytest.raises((AssertionError, SybilFailure)):
        run_page(tmp_path / "page.md")
