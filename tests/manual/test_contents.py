import re
from pathlib import Path

import strucker

ROOT = Path(__file__).parents[2]


def test_the_reference_has_each_public_name_once():
    modules = {"datasets": strucker.datasets, "plot": strucker.plot}
    public = [f"strucker.{name}" for name in strucker.__all__ if name not in modules]
    public += [f"strucker.{prefix}.{name}" for prefix, module in modules.items() for name in module.__all__]
    reference = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    documented = re.findall(
        r"^\.\. auto(?:class|function|exception):: ([\w.]+)", reference, flags=re.MULTILINE
    )
    assert sorted(documented) == sorted(public)


def test_the_readme_links_to_each_page():
    linked = {
        ROOT / link for link in re.findall(r"\]\((docs/\S+?\.md)", (ROOT / "README.md").read_text("utf-8"))
    }
    assert linked == {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/tutorials/*.md")} - {ROOT / "docs/index.md"}
