"""Run the benchmarks and print a Markdown table: `python -m benchmarks [NAME...]`."""

import importlib
import pkgutil
import sys

import benchmarks

names = sys.argv[1:] or [found.name for found in pkgutil.iter_modules(benchmarks.__path__) if found.name[0] != "_"]
print("| Work | Measured | Goal | Met |\n|---|---|---|---|")
for name in names:
    for work, measured, goal, met in importlib.import_module(f"benchmarks.{name}").run():
        print(f"| {work} | {measured} | {goal} | {'' if not goal else 'yes' if met else 'no'} |", flush=True)
