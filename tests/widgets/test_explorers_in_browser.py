"""The two explorers in a real JupyterLab."""

import pytest

from tests.support.builds import AWKWARD_NAMES, assembly

pytestmark = pytest.mark.browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def explore(lab):
    pages = []

    def explore(expression, **options):
        pages.append(lab.open(f"import kernscope as ks\ne = {expression}.explore()\ne", **options))
        return pages[-1], pages[-1].locator(".ks-explorer")

    yield explore
    for page in pages:
        page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        page.close()


def column(root, name):
    return root.locator(f".ks-table td[data-column='{name}']")


def scrolls_sideways(page):
    return page.evaluate(
        """[...document.querySelectorAll(".jp-WindowedPanel-outer, .jp-OutputArea-output, .ks-explorer, .ks-table th")]
             .filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.className)"""
    )


def test_browsing_a_library(lab, explore, expect):
    page, root = explore("ks.example('kernargs')")
    status, rows, summary = (root.locator(part) for part in (".ks-status", ".ks-table tbody tr", ".ks-summary"))
    expect(status).to_have_text("1–8 of 35")

    root.get_by_label("Next page").click()
    expect(status).to_have_text("9–16 of 35")

    root.get_by_role("button", name="SGPRs").click()
    expect(status).to_have_text("1–8 of 35")
    largest = lab.evaluate(page, "*ks.example('kernargs').kernels.sgprs.nlargest(8)")
    expect(column(root, "sgprs")).to_have_text(largest.split())

    root.get_by_label("Processor").select_option("gfx942")
    expect(column(root, "target")).to_have_text(["gfx942"] * 7)
    assert lab.evaluate(page, "len(e.filtered), *set(e.filtered.kernels.arch)") == "7 gfx942"

    names = column(root, "name").all_inner_texts()
    rows.nth(2).click()
    expect(summary).to_contain_text(f"{names[2]} on gfx942")
    for key, position in [("ArrowDown", 3), ("ArrowDown", 4), ("ArrowUp", 3)]:
        page.keyboard.press(key)
        expect(rows.nth(position)).to_have_attribute("aria-selected", "true")
    expect(summary).to_contain_text(f"{names[3]} on gfx942")
    assert lab.evaluate(page, "e.selected.name") == names[3]

    root.get_by_label("Search").press_sequentially("axpy_padded")
    expect(column(root, "name")).to_have_text(["axpy_padded"])
    expect(summary).to_contain_text("axpy_padded on gfx942")
    root.locator(".ks-panel [data-tip^='x_stride']").hover()
    expect(root.locator(".ks-tip")).to_contain_text("offset 16, 2 bytes")
    assert not scrolls_sideways(page)

    root.get_by_label("Spills only").check()
    expect(rows).to_have_text(["No kernel passes these filters."])
    assert lab.evaluate(page, "e.selected, len(e.filtered)") == "None 0"

    lab.evaluate(page, "e.set_trait('spills', False), e.set_trait('search', 'scale')")
    expect(root.get_by_label("Search")).to_have_value("scale")
    expect(summary).to_contain_text("scale")


def test_browsing_a_diff(lab, explore, expect):
    page, root = explore("ks.diff(ks.example('gemm', compiler='clang-19'), ks.example('gemm'))", theme="Dark")
    old, new = (root.locator(".ks-sides > div").nth(side) for side in (0, 1))
    expect(old).to_contain_text("208 VGPRs")
    expect(new).to_contain_text("259 VGPRs")
    left, right = old.bounding_box(), new.bounding_box()
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]

    root.get_by_label("Status").select_option("helped")
    expect(column(root, "status")).to_have_text(["helped"] * 3)
    column(root, "name").nth(1).click()
    expect(root.locator(".ks-summary")).to_contain_text("gemm_register_tiled<4> on gfx942")
    assert lab.evaluate(page, "e.selected.old.vgprs, e.selected.new.vgprs, len(e.filtered)") == "68 66 3"

    for tab, words in [("Figures", "Change"), ("Arguments", "The old segment"), ("Explanation", "waves per SIMD")]:
        root.get_by_role("tab", name=tab).click()
        expect(root.locator(".ks-panel")).to_contain_text(words)
        assert not scrolls_sideways(page)


def test_names_stay_text_and_long_ones_fit(lab, explore, expect):
    names = [*AWKWARD_NAMES[:3], "long" * 200]
    (lab.folder / "awkward.s").write_text(assembly({name: {} for name in names}, "gfx90a:sramecc+:xnack-"))
    page, root = explore("ks.load('awkward.s')")
    for position, name in enumerate(names):
        column(root, "name").nth(position).click()
        expect(column(root, "name").nth(position)).to_contain_text(name[:40])
        expect(root.locator(".ks-summary")).to_contain_text(name[:40])
        assert root.locator("img, mjx-container").count() == 0
        assert not scrolls_sideways(page)
