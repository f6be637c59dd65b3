"""Tell whether code loads on a GPU. Exit with 1 unless all of it is known to."""

import argparse

import kernscope
from kernscope.cli import common


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    parser.add_argument("gpu", metavar="GPU", help='a product, a processor, or a target such as "gfx90a:xnack+"')
    common.add_format(parser)


def run(options: argparse.Namespace) -> int:
    from kernscope.analysis import runs_on
    from kernscope.hardware import targets

    targets.parse(options.gpu)  # a mistyped name should not wait for the load
    table = kernscope.load(options.files).runs_on(options.gpu)
    options.status = common.FINE if len(table) and table["loads"].fillna(False).all() else common.FINDING
    common.write(options.format, runs_on.report(table, options.gpu), table)
    return options.status
