"""JupyterLab, with terminals and cells that have the `uqcourse` command and start in the copy."""

import os
import shutil
import sysconfig
from pathlib import Path

from jupyter_server.serverapp import ServerApp
from jupyterlab.labapp import LabApp

from uqcourse.jupyter import extend
from uqcourse.working_copy.finding import remember_address


def launch(options: list[str]) -> None:
    """Start JupyterLab with these options."""
    _put_command_on_path()
    LabApp.serverapp_class = CourseServer
    LabApp.launch_instance(options)


class CourseServer(ServerApp):
    """A Jupyter server that starts in the learner's copy, and saves demos as pictures."""

    def start(self) -> None:
        self._avoid_login_shells()
        self._move_to_root()
        extend(self)
        remember_address(self.connection_url)
        super().start()

    def _avoid_login_shells(self) -> None:
        """Jupyter adds `-l` when its output is not a terminal, and /etc/profile may reset PATH."""
        terminals = self.web_app.settings.get("terminal_manager")
        if terminals is not None and "shell_command" not in self.terminado_settings:
            terminals.shell_command = terminals.shell_command[:1]

    def _move_to_root(self) -> None:
        """Jupyter looks for a terminal's folder, such as `exercises`, where it was started."""
        for name in ("certfile", "keyfile", "ca_certs"):  # these are read on each connection
            if self.ssl_options and name in self.ssl_options:
                self.ssl_options[name] = str(Path(self.ssl_options[name]).resolve())
        os.chdir(self.root_dir)


def _put_command_on_path() -> None:
    """`make lab` runs in an environment that nobody has activated."""
    for scheme in (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user")):
        scripts = sysconfig.get_path("scripts", scheme)
        if shutil.which("uqcourse", path=scripts):
            os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
            return
