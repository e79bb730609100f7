"""A model from its name and parameters, as the command line gives them."""

import os

from blockcoupling.errors import InputError
from blockcoupling.problem.files import read_model
from blockcoupling.problem.model import Model, colourings, hard_core, potts, widom_rowlinson
from blockcoupling.problem.numbers import Number

_SPELLINGS = {"colorings": "colourings", "hardcore": "hard-core", "hard_core": "hard-core"}
# For each name: the options that it needs, and those that it may have.
_OPTIONS = {
    "colourings": ({"-q"}, set()),
    "potts": ({"-q", "--lambda"}, {"--field"}),
    "ising": ({"--lambda"}, {"-q", "--field"}),
    "hard-core": ({"--lambda"}, {"-q"}),
    "widom-rowlinson": ({"--lambda"}, {"-q"}),
}


def standard_name(name: str) -> str | None:
    """The built-in model that `name` spells, if any."""
    tidy = str(name).strip().lower()
    tidy = _SPELLINGS.get(tidy, tidy)
    return tidy if tidy in _OPTIONS else None


def model_from_name(
    name: str, q: int | None = None, lam: Number | None = None, field: Number | None = None
) -> Model:
    """A parameter that the model would ignore is refused: it shows a misunderstanding."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"the model must be given by its name or its file, not as {name!r}")
    known = standard_name(name)
    if known is None and not os.path.exists(name):
        raise InputError(f"the model {name!r} is no file, nor one of {', '.join(_OPTIONS)}")
    values = {"-q": q, "--lambda": lam, "--field": field}
    given = {option for option, value in values.items() if value is not None}
    needed, allowed = _OPTIONS[known] if known else (set(), {"-q"})
    if missing := needed - given:
        raise InputError(f"the model {name} needs {' and '.join(sorted(missing))}")
    if extra := given - needed - allowed:
        raise InputError(f"the model {name} takes no {min(extra)}; choose another with --model")
    if ".." in str(lam):
        raise InputError("only verify and sweep take a range of lambda; give one value of it here")
    spins = 2 if q is None else q
    if known is None:
        model = read_model(name)
    elif lam is None:
        model = colourings(spins)
    elif known == "hard-core":
        model = hard_core(lam)
    elif known == "widom-rowlinson":
        model = widom_rowlinson(lam)
    else:
        model = potts(spins if known == "potts" else 2, lam, 1 if field is None else field)
    if q not in (None, model.q):
        raise InputError(f"the model {name} has {model.q} spins, but -q is {q}")
    return model
