"""The `uqcourse` command. Each public module of this package is one subcommand."""

import argparse
import atexit
import gc
import io
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module

from uqcourse import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit status."""
    if argv is None:  # the process is ours
        # A short command spends a tenth of its time looking for garbage among imported modules.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # on Windows, a pipe has only a code page
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    about = 'A notebook course that teaches neural networks to say "I don\'t know".'
    parser = argparse.ArgumentParser("uqcourse", description=about)
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for found in pkgutil.iter_modules(__path__):
        if found.name.startswith("_"):
            continue
        module = import_module(f"{__name__}.{found.name}")
        summary = (module.__doc__ or "").split("\n")[0]
        command = commands.add_parser(found.name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments, unknown = parser.parse_known_args(argv)
    if "passed_on" in arguments:
        arguments.passed_on = unknown
    elif unknown:
        commands.choices[arguments.command].error(f"unrecognised arguments: {' '.join(unknown)}")
    try:
        return int(arguments.run(arguments))
    except (ValueError, OSError) as error:
        print(f"uqcourse {arguments.command}: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
