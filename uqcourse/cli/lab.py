"""Lay out your own copy of the course, and open it in JupyterLab.

The copy goes in DIR (default my-uq-course), and nothing that you have edited there is overwritten.
Options that are not listed here go to JupyterLab.
"""

import argparse
import os
from pathlib import Path

from uqcourse import jupyter
from uqcourse.working_copy.editions import lay_out
from uqcourse.working_copy.finding import DEFAULT_FOLDER, remember

START_PAGE = "/lab/tree/notebooks/00_start_here.ipynb"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.usage = "%(prog)s [DIR] [--solutions] [--copy-only] [JupyterLab options]"
    parser.allow_abbrev = False
    parser.add_argument("--solutions", action="store_true", help="copy the worked solutions too")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.set_defaults(passed_on=[])


def run(arguments: argparse.Namespace) -> int:
    """Make or refresh the copy, and start JupyterLab."""
    folder, options = split_folder(arguments.passed_on)
    changes = lay_out(folder, arguments.solutions)
    remember(folder)
    print(f"Your copy of the course is in {folder.resolve()}.")
    if changes.added:
        print(f"Files added: {len(changes.added)}.")
    if changes.refreshed:
        print(f"Files that you had not edited, now refreshed: {len(changes.refreshed)}.")
    if changes.beside:
        print("The files that you edited are as you left them. Their new editions are:")
        for path in changes.beside:
            print(f"  {path.relative_to(folder).as_posix()}")
    if not arguments.copy_only:
        from uqcourse.cli._server import launch

        launch(server_options(folder, options))
    return 0


def split_folder(words: list[str]) -> tuple[Path, list[str]]:
    """Tells DIR from an option's value: `--port 9000` has one, `--no-browser DIR` does not."""
    folders, options = [], []
    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith("-") or _takes_value(previous):
            options.append(word)
        else:
            folders.append(word)
    if len(folders) > 1:
        raise ValueError(f"Give one folder, not {len(folders)}: {', '.join(folders)}.")
    return Path(folders[0] if folders else DEFAULT_FOLDER).expanduser(), options


def _takes_value(word: str) -> bool:
    if not word.startswith("-") or "=" in word:
        return False
    from jupyter_server.serverapp import flags
    from jupyterlab.labapp import LabApp

    return word.lstrip("-") not in {*flags, *LabApp.flags}


def server_options(folder: Path, options: list[str]) -> list[str]:
    """The user's JupyterLab options, and our defaults for the settings that they left out."""
    defaults = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.root_dir": folder.resolve(),
        "LabApp.default_url": START_PAGE,
        # News, update checks and the extension catalogue would go to the network.
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
        "LabApp.extension_manager": "readonly",
        "LabApp.extra_labextensions_path": Path(jupyter.__file__).with_name("labextensions"),
    }
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        defaults["ServerApp.allow_root"] = True
    given = {_setting(option) for option in options}  # JupyterLab refuses a setting given twice
    ours = [f"--{name}={value}" for name, value in defaults.items() if _setting(name) not in given]
    return ours + options


def _setting(option: str) -> str:
    name = option.split("=")[0].split(".")[-1].lstrip("-").replace("-", "_")
    return "root_dir" if name == "notebook_dir" else name
