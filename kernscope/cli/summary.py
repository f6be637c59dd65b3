"""Print a summary and the worst kernels, or every kernel as CSV or JSON."""

import argparse

import kernscope
from kernscope.cli.common import FINE, add_arch, write_table


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, folder or glob")
    add_arch(parser)
    parser.add_argument("--query", metavar="EXPRESSION", help='only these kernels, such as "scratch_bytes > 0"')
    parser.add_argument("--worst", type=int, default=10, metavar="N", help="kernels to list (default: %(default)s)")
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")


def run(options: argparse.Namespace) -> int:
    library = kernscope.load(options.files, arch=options.arch)
    if options.query:
        library = library.query(options.query)
    if options.format == "text":
        print(library.summary(max(options.worst, 0)))
    else:
        write_table(library.kernels, options.format)
    return FINE
