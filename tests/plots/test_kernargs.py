import itertools

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.patches import Rectangle

import kernscope as ks
from kernscope.plots import style
from kernscope.widgets.markup import svg
from tests.support import sample
from tests.support.arguments import POINTER, arg, build, declared, every_sample, example


def boxes(ax):
    """Return the boxes by the first line of their hover text."""
    found = {}
    for box in ax.get_children():
        if isinstance(box, Rectangle) and (box.get_gid() or "").startswith(style.HOVER):
            found.setdefault(box.get_label()[1:].split("\n")[0], []).append(box)
    return found


def byte_range(ax, box):
    row = next(t for t in ax.get_yticklabels() if abs(t.get_position()[1] - box.get_center()[1]) < 0.5)
    start = int(row.get_text().split()[0])
    return start + round(box.get_x()), start + round(box.get_x() + box.get_width())


def labels(ax):
    return [text for text in ax.texts if text.get_color() == style.ON_FILL]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def marked(ax):
    return {name for name, found in boxes(ax).items() if any(box.get_linewidth() == 2 for box in found)}


def assert_readable(ax):
    """Each label is whole, at least 6 points, and inside a box."""
    ax.figure.canvas.draw()
    extents = [box.get_window_extent().padded(1) for box in itertools.chain(*boxes(ax).values())]
    for text in labels(ax):
        assert "…" not in text.get_text()
        assert text.get_fontsize() >= 6
        own = text.get_window_extent()
        assert any(e.x0 <= own.x0 and own.x1 <= e.x1 and e.y0 <= own.y0 and own.y1 <= e.y1 for e in extents), text
    assert ax.figure.get_figheight() < 9


@pytest.mark.parametrize(
    "args",
    [
        [arg(0, 8, POINTER, "data")],
        [arg(0, 8, POINTER, "data"), arg(8, 4, name="factor"), arg(12, 4, name="n")],
        [arg(4 * index, 4, name=f"input_stride_{index}") for index in range(100)],
        [arg(0, 8, POINTER, "out"), arg(8, 4088, name="table", type_name="Table")],
    ],
    ids=["8 bytes", "3 arguments", "100 arguments", "4 KiB"],
)
def test_small_and_large_segments_are_readable(args):
    ax = declared(args).plot_kernargs()
    assert_readable(ax)
    written = "".join(text.get_text() for text in labels(ax)).replace("\n", "")
    assert all(each[".name"] in written for each in args)


def test_boxes_lie_on_their_bytes():
    kernel = example("move_particles")
    ax = kernel.plot_kernargs(fold=False)
    assert_readable(ax)
    found = boxes(ax)
    for row in kernel.layout(members=True).query("role in ('explicit', 'hidden')").itertuples():
        ranges = [byte_range(ax, box) for box in found[row.name]]
        assert (ranges[0][0], ranges[-1][1]) == (row.offset, row.offset + row.size)
    assert (25, 32) in [byte_range(ax, box) for box in found["(padding)"]]
    assert "19 padding in structs" in " ".join(text.get_text() for text in ax.texts)


def test_members_can_be_left_out():
    assert "config.axes" not in boxes(example("move_particles").plot_kernargs(members=False))


def test_hidden_labels_break_between_words():
    kernel = sample("hsa/v5_all_hidden_gfx803.o").kernel()
    ax = kernel.plot_kernargs(fold=False)
    assert_readable(ax)
    written = [" ".join(text.get_text().split()) for text in labels(ax)]
    for kind in kernel.args.query("hidden")["kind"]:
        assert any(text.startswith(kind.removeprefix("hidden_").replace("_", " ")) for text in written)


def test_the_hidden_block_folds_where_it_dwarfs_the_rest_and_is_explained():
    folded = boxes(example("scale_grid_stride").plot_kernargs())
    assert "hidden_block_count_x" not in folded
    assert all(words in folded["hidden block"][0].get_label() for words in ("256 bytes", "raw HSA", "block_count_x"))
    assert "gridDim.x" in boxes(example("conv2d").plot_kernargs())["hidden_block_count_x"][0].get_label()
    assert "hidden block" in boxes(example("conv2d").plot_kernargs(fold=True))


def test_a_partial_hidden_block_is_drawn_as_declared():
    ax = declared([arg(0, 8, POINTER), arg(201, 4, "hidden_block_count_x")]).plot_kernargs()
    assert byte_range(ax, boxes(ax)["hidden_block_count_x"][0]) == (201, 205)


@pytest.mark.parametrize(("name", "dwords"), [("saxpy", 10), ("padded", 5)])
def test_the_preloaded_range(name, dwords):
    ax = sample("hsa/v6_preload_gfx942.hsaco").kernel(name).plot_kernargs()
    ranges = [byte_range(ax, box) for box in boxes(ax)[f"bytes 0 to {4 * dwords - 1} preloaded into {dwords} SGPRs"]]
    assert (ranges[0][0], ranges[-1][1]) == (0, 4 * dwords)
    assert "preloaded into SGPRs" in legend(ax)


def test_lines_are_64_bytes_apart():
    ax = declared([arg(8 * index, 8) for index in range(25)]).plot_kernargs()
    offsets = {tick.get_position()[1] - 0.5: tick.get_text() for tick in ax.get_yticklabels()}
    assert [offsets[line.get_ydata()[0]] for line in ax.lines] == ["64", "128", "192"]


def test_two_kernels_with_their_differences_marked():
    first = declared([arg(0, 8, POINTER, "x"), arg(8, 4, name="n"), arg(12, 4, name="old")])
    second = declared([arg(0, 8, POINTER, "x"), arg(8, 8, name="n")])
    ax = first.plot_kernargs(second)
    assert marked(ax) == {"n", "old"}
    upper, lower = boxes(ax)["n"]
    assert upper.get_y() < lower.get_y()
    assert "resized: the lower kernel has n at offset 8, 8 bytes" in upper.get_label()
    assert legend(ax)[-2:] == ["changed", "only here"]
    assert marked(first.plot_kernargs(first)) == set()


@pytest.mark.llvm
def test_one_kernel_under_v4_and_v5(tmp_path):
    source = "__global__ void k(int *out) { *out = global_id() + *(int *)__builtin_amdgcn_implicitarg_ptr(); }"
    old, new = (ks.load(build(source, tmp_path, f"-mcode-object-version={n}")).kernel() for n in (4, 5))
    ax = old.plot_kernargs(new)
    assert {"hidden_global_offset_x", "hidden_group_size_x"} <= marked(ax)
    assert "<arg 0>" not in marked(ax)
    headings = " ".join(text.get_text() for text in ax.texts)
    assert "V4: 64 bytes" in headings
    assert "V5: 264 bytes" in headings


def test_every_kind_of_sample_can_be_drawn():
    for kernel in {(str(k.layout_id), str(k.kernarg_bytes)): k for k in every_sample()}.values():
        ax = kernel.plot_kernargs()
        if pd.isna(kernel.explicit_args):
            assert "does not record" in ax.texts[-1].get_text()
        else:
            assert bool(boxes(ax)) == (kernel.kernarg_bytes > 0)
        plt.close(ax.figure)


def test_a_kernel_without_arguments_can_be_compared():
    assert marked(declared([]).plot_kernargs(example("scale"))) == {"data", "factor", "n"}


def test_it_draws_into_given_axes():
    figure, ax = plt.subplots()
    assert example("scale").plot_kernargs(ax=ax, title=False) is ax
    assert plt.get_fignums() == [figure.number]
    assert not any("gfx942" in text.get_text() for text in ax.texts)


def test_names_stay_text():
    kernel = declared([arg(0, 8, name="$\\bad$<script>", type_name="$x^$"), arg(8, 1, name="x" * 5000)], symbol="$\\a$")
    page = svg(lambda figure: kernel.plot_kernargs(kernel, ax=figure))
    assert "<script>" not in page
    assert 'data-tip="$\\bad$&lt;script&gt;' in page


@pytest.mark.browser
def test_hovering_in_the_explorer_explains_the_hidden_block(lab):
    page = lab.open("import kernscope as ks\nks.example('kernargs').query(\"name == 'move_particles'\").explore()")
    page.locator("[data-tip^='hidden block'] path").first.hover()
    assert "raw HSA launch" in page.locator(".ks-tip:visible").inner_text()
    page.locator("[data-tip^='config.time_step'] path").first.hover()
    assert "byte 8 of config" in page.locator(".ks-tip:visible").inner_text()
    page.close()
