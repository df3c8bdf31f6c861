"""Live demos, one module for each lecture. `base.Demo` is what they share."""

import pkgutil
from importlib import import_module

from uqcourse.demos.base import Demo


def all_demos() -> list[type[Demo]]:
    """List the course's demo classes, in the order of the lectures."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    ours = [demo for demo in Demo.__subclasses__() if demo.__module__.startswith(__name__)]
    return sorted(ours, key=lambda demo: demo.__module__)
