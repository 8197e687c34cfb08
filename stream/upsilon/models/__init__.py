"""Rating models. Each is imported when first named, because importing one loads Numba."""

from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from upsilon.errors import Refusal

if TYPE_CHECKING:
    from upsilon.models.common.model import Model

_CLASSES = {
    "elo": "Elo",
    "football": "Football",
    "smoothed": "Smoothed",
    "dual-ratio": "DualRatio",
    "gaussian": "Gaussian",
    "gaussian-simple": "GaussianSimple",
    "plackett-luce": "PlackettLuce",
    "glicko2": "Glicko2",
    "adaptive": "Adaptive",
}
MODEL_NAMES = tuple(_CLASSES)


def model_class(name: str) -> "type[Model]":
    if name not in _CLASSES:
        raise Refusal(f"there is no model {name[:40]!r}; choose from {', '.join(MODEL_NAMES)}")
    return getattr(import_module(f"upsilon.models.{name.replace('-', '_')}"), _CLASSES[name])


@lru_cache(maxsize=4096)
def parse_model(spec: str) -> "Model":
    """The model written `name` or `name:key=value,...`, checked."""
    name, _, listed = spec.replace(" ", "").lower().partition(":")
    kind = model_class(name)
    options = dict(option.partition("=")[::2] for option in listed.split(",") if option)
    try:
        model = msgspec.convert(options, kind, strict=False)
        model.check()
    except msgspec.ValidationError as error:
        raise Refusal(f"model {spec!r}: {error}. Its options are {', '.join(kind.__struct_fields__)}") from None
    except Refusal as error:
        raise Refusal(f"model {spec!r}: {error}") from None
    return model
