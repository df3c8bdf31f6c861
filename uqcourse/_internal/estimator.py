"""What scikit-learn asks of the last step of a `Pipeline`, without depending on it."""

import sys
from importlib import import_module
from inspect import signature
from typing import Any, Self


class Estimator:
    """A classifier whose settings are the arguments of its `__init__`."""

    _estimator_type = "classifier"  # how scikit-learn before 1.6 asks

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        """Change some settings."""
        if unknown := settings.keys() - self.get_params():
            raise ValueError(f"{type(self).__name__} has no setting {', '.join(unknown)}.")
        vars(self).update(settings)
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that only `score` takes weights."""
        request = import_module("sklearn.utils.metadata_routing").MetadataRequest(repr(self))
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return f"{type(self).__name__}({settings})"

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")  # only scikit-learn calls this, so it is there
        return utils.Tags("classifier", utils.TargetTags(True), None, utils.ClassifierTags())

    def _require_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            # Code that catches NotFittedError, which is a ValueError, has already imported it.
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", ValueError)
            raise error(f"This {type(self).__name__} is not fitted; call fit(logits, labels).")
