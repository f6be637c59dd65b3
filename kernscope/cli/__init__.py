"""The command line. Commands import what they need as they run, so that `--help` answers at once.

A command is a module with `configure(parser)` and `run(options)`, and a place in `COMMANDS`.
"""

import argparse
import os
import sys
import traceback
import warnings
from collections.abc import Sequence
from typing import NoReturn

import kernscope
from kernscope.cli import check, diff, lab, runs_on, show, summary
from kernscope.cli.common import ERROR, FINE

COMMANDS = {"summary": summary, "diff": diff, "check": check, "runs-on": runs_on, "show": show, "lab": lab}
_DEFAULT = "summary"
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _complain(f"{message} (see {self.prog} --help)")
        self.exit(ERROR)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="kernscope",
        description=f"Inspect AMD GPU kernels. `kernscope FILE...` is short for `kernscope {_DEFAULT} FILE...`.",
        epilog="Exit status: 0 for fine, 1 for a finding, 2 for an error.",
    )
    parser.add_argument("--version", action="version", version=f"kernscope {kernscope.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, module in COMMANDS.items():
        line = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=line, description=line)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] not in (*COMMANDS, "-h", "--help", "--version"):
        words.insert(0, _DEFAULT)
    options = _parser().parse_args(words)
    if hasattr(sys.stdout, "reconfigure"):
        is_for_terminal = getattr(options, "format", "text") == "text"
        sys.stdout.reconfigure(encoding=None if is_for_terminal else "utf-8", errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.simplefilter("always", kernscope.KernscopeWarning)
        warnings.showwarning = lambda message, *_, **__: _complain(str(message).replace("; see .problems", ""))
        try:
            status: int = options.run(options)
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return getattr(options, "status", FINE)
        except (kernscope.KernscopeError, OSError) as error:
            _complain(str(error))
            return ERROR
        except KeyboardInterrupt:
            return _INTERRUPTED
        except Exception:  # Python itself would exit with 1, which a script takes for a finding
            _complain(traceback.format_exc().rstrip())
            return ERROR
    return status


def _complain(message: str) -> None:
    from kernscope.text import printable

    print("kernscope:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
