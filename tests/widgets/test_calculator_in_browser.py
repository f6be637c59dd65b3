import pytest

from tests.support.check_values import CHECK_VALUES

pytestmark = pytest.mark.browser
_LABELS = {
    "vgprs": "VGPRs",
    "arch_vgprs": "VGPRs",
    "agprs": "AGPRs",
    "sgprs": "SGPRs",
    "lds_bytes": "LDS bytes",
    "dynamic_lds_bytes": "Dynamic LDS",
    "workgroup_size": "Workgroup size",
}


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(locator)


@pytest.fixture(scope="module")
def opened(lab):
    kernel = "ks.example('limiters').kernel('nbody_forces', arch='gfx942')"
    page = lab.open(f"import kernscope as ks\ncalc = {kernel}.explore()\ncalc")
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.locator(".ks-verdict").wait_for()
    yield page
    page.close()
    assert not errors


@pytest.fixture
def page(opened, lab):
    lab.evaluate(opened, "calc.reset()")
    expect(opened.get_by_role("button", name="Reset")).to_be_disabled()
    return opened


def control(page, label):
    return page.locator(".ks-calculator").get_by_label(label, exact=True)


def test_the_figure_and_pictures_follow_a_drag_before_it_ends(page, lab):
    verdict, charts, unit = (page.locator(f".ks-{name}") for name in ("verdict", "charts", "unit"))
    expect(verdict).to_have_text("7 of 8 waves per SIMD, limited by VGPRs")
    box = control(page, "VGPRs").bounding_box()
    start_mark = page.locator("[data-control=arch_vgprs] .ks-start").bounding_box()

    def move_to(vgprs):
        page.mouse.move(box["x"] + 8 + (box["width"] - 16) * vgprs / 256, box["y"] + box["height"] / 2, steps=25)

    def look():
        dot = charts.locator("circle[fill=currentColor]").first.bounding_box()
        return dot["x"], dot["y"], charts.screenshot(), unit.screenshot()

    seen = [look()]
    move_to(65)
    page.mouse.down()
    for vgprs, waves in ((112, 4), (220, 2)):
        move_to(vgprs)
        expect(charts).to_contain_text(f"{control(page, 'VGPRs').input_value()} VGPRs: the limiter")
        expect(verdict).to_contain_text(f"{waves} of 8 waves")
        expect(unit).to_contain_text(f"{4 * waves} used by {waves} workgroups")
        seen.append(look())
    page.mouse.up()

    xs, ys, *pictures = zip(*seen, strict=True)
    assert xs[0] < xs[1] < xs[2] and ys[0] < ys[1] < ys[2]
    assert [len(set(each)) for each in pictures] == [3, 3]
    assert page.locator("[data-control=arch_vgprs] .ks-start").bounding_box() == start_mark
    expect(page.locator(".ks-working")).to_contain_text("= 2 waves per SIMD")
    assert lab.evaluate(page, "calc.vgprs, calc.occupancy") == f"{control(page, 'VGPRs').input_value()} 2.0"

    page.get_by_role("button", name="Reset").click()
    expect(control(page, "VGPRs")).to_have_value("65")
    expect(verdict).to_contain_text("7 of 8")


def test_controls_come_and_go_with_the_gpu(page):
    def visible():
        return [control(page, label).is_visible() for label in ("AGPRs", "Wave size", "Mode")]

    assert visible() == [True, False, False]
    control(page, "GPU").select_option('"gfx1100"')
    expect(page.locator(".ks-unit")).to_contain_text("one WGP: 4 × 16")
    assert visible() == [False, True, True]
    control(page, "Mode").select_option(label="CU")
    control(page, "Wave size").select_option(label="64")
    expect(page.locator(".ks-unit")).to_contain_text("VGPRs: 2 × 768")


def test_keys_go_to_the_controls_and_not_to_the_notebook(page, lab):
    control(page, "VGPRs").press("ArrowLeft")
    expect(page.locator(".ks-verdict")).to_contain_text("8 of 8")
    box = control(page, "LDS bytes, exactly")
    box.click()
    box.press("Control+a")
    box.press_sequentially("21800")
    expect(page.locator(".ks-charts")).to_contain_text("21,800 B of LDS")
    box.fill("-5")
    box.blur()
    expect(box).to_have_value("21800")
    assert lab.evaluate(page, "calc.lds_bytes, calc.occupancy") == "21800 2.0"


def test_typing_each_check_value_shows_its_figure(page):
    usual = {"VGPRs": 4, "SGPRs": 16, "LDS bytes": 0, "Dynamic LDS": 0, "Workgroup size": 256}
    for arch, figures, waves, _, _ in CHECK_VALUES:
        control(page, "GPU").select_option(f'"{arch}"')
        expect(page.locator(".ks-working")).to_contain_text(f"of {arch} has")
        typed = usual | {_LABELS[name]: value for name, value in figures.items() if name in _LABELS}
        if control(page, "AGPRs").is_visible():
            typed.setdefault("AGPRs", 0)
        if control(page, "Mode").is_visible():
            control(page, "Mode").select_option(label="WGP" if figures.get("wgp_mode", True) else "CU")
        for label, value in typed.items():
            control(page, f"{label}, exactly").fill(str(value))
        expect(page.locator(".ks-charts")).to_contain_text(f"{typed['SGPRs']} SGPRs")
        expect(page.locator(".ks-charts")).to_contain_text(f"{typed['Workgroup size']:,} threads")
        expect(page.locator(".ks-working")).to_contain_text(f"SIMDs = {waves:g} wave")
