"""Compare two builds. Exit with 1 on a hurt kernel, a new one in trouble, or a part that cannot be read or paired."""

import argparse

import kernscope
from kernscope.cli import common


def configure(parser: argparse.ArgumentParser) -> None:
    for side in ("old", "new"):
        parser.add_argument(side, metavar=side.upper(), help="a file, folder or quoted glob, or a saved kernels table")
    common.add_arch(parser)
    parser.add_argument("--old-arch", metavar="GPU", help="compare this processor's code...")
    parser.add_argument("--new-arch", metavar="GPU", help="...with this one's")
    common.add_worst(parser, 10)
    common.add_format(parser)


def run(options: argparse.Namespace) -> int:
    found = kernscope.diff(
        options.old, options.new, arch=options.arch, old_arch=options.old_arch, new_arch=options.new_arch
    )
    options.status = common.FINDING if found.needs_attention else common.FINE
    common.write(options.format, found.summary(options.worst), found.table)
    return options.status
