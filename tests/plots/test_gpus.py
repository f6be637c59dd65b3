from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from kernscope.plots.style import LIMITER_COLOURS
from tests.support import sample
from tests.support.figures import kernel_with, kernel_without_sgprs, limiter_example


def test_bars_show_waves_inside_slots_by_limiter():
    given = Figure().subplots()
    ax = limiter_example("transpose").plot_gpus(["gfx942", "MI355X", "gfx1100"], ax=given)
    slots, waves = ax.containers
    assert ax is given
    assert [bar.get_width() for bar in slots] == [8, 8, 16]
    assert [bar.get_width() for bar in waves] == [3, 8, 14]
    assert [to_hex(bar.get_facecolor()) for bar in waves] == [LIMITER_COLOURS[name] for name in ("lds", "none", "lds")]
    assert [(label.get_text(), label.get_fontweight()) for label in ax.get_yticklabels()] == [
        ("gfx942 (CDNA 3)", "bold"),
        ("MI355X (gfx950)", "normal"),
        ("gfx1100 (RDNA 3)", "normal"),
    ]


def test_says_what_has_no_bar():
    def first_words(ax):
        ax.figure.canvas.draw()
        return ax.texts[0].get_text()

    assert first_words(kernel_with("gfx950", lds_bytes=100_000).plot_gpus(["gfx942"])) == "cannot launch (LDS)"
    bare = kernel_without_sgprs()
    assert first_words(bare.plot_gpus(["gfx900", "gfx1100"])).startswith("unknown")
    assert first_words(sample("graphics/r600_rv770.o").kernel().plot_gpus()).startswith("Occupancy is unknown")
