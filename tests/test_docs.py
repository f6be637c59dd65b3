import re
import sys

import pytest

from tests.support import ROOT
from tests.support.llvm import run

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_column_reference_is_up_to_date():
    written = run(sys.executable, "-X", "utf8", ROOT / "tools" / "write_columns.py", encoding="utf-8").stdout
    assert written == (ROOT / "docs" / "columns.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page_and_its_example_runs(tmp_path):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in readme] == []
    run(sys.executable, "-c", "\n".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), cwd=tmp_path)
