"""Print a summary and the worst kernels, or every kernel as CSV or JSON."""

import argparse

import kernscope
from kernscope.cli import common


def configure(parser: argparse.ArgumentParser) -> None:
    common.add_files(parser)
    common.add_selection(parser)
    common.add_worst(parser, 10)
    common.add_format(parser)


def run(options: argparse.Namespace) -> int:
    library = kernscope.load(options.files, arch=options.arch)
    if options.query:
        library = library.query(options.query)
    options.status = common.FINDING if len(library.problems) else common.FINE
    common.write(options.format, library.summary(max(options.worst, 0)), library.kernels)
    return options.status
