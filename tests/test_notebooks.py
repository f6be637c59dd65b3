import nbformat
import pytest
from nbclient import NotebookClient
from nbconvert import HTMLExporter

from tests.support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def execute(path, folder, keep=lambda cell: True):
    notebook = nbformat.read(path, as_version=4)
    notebook.cells = [cell for cell in notebook.cells if keep(cell)]
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(folder)}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    return notebook


def compiles(cell):
    return "compiles" in cell.metadata.get("tags", [])


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_runs_without_a_compiler(path, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNSCOPE_CLANG", str(tmp_path / "no-clang"))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    execute(path, tmp_path, keep=lambda cell: not compiles(cell))


@pytest.mark.llvm
@pytest.mark.parametrize(
    "path", [path for path in NOTEBOOKS if any(map(compiles, nbformat.read(path, 4).cells))], ids=lambda path: path.stem
)
def test_runs_with_the_cells_that_compile(path, tmp_path):
    execute(path, tmp_path)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_is_stored_without_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


def test_exported_tour_shows_summaries_and_plots_without_widgets(tmp_path):
    notebook = execute(ROOT / "notebooks" / "01_tour.ipynb", tmp_path)
    notebook.metadata.pop("widgets", None)
    page, _ = HTMLExporter().from_notebook_node(notebook)
    assert page.count("data:image/png") >= 3
    assert page.count("One cheap step from more waves") >= 2  # the Library, and in the explorer's place
