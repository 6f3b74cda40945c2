"""From the options and the data to the models that compete."""

import ast
import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import strucker
from strucker.cli.catalog import KERNELS, MODELS, WRAPPERS, UsageError, known_name
from strucker.cli.options import KernelChoice, Method
from strucker.cli.problem import Problem
from strucker.cli.recipes import PENALTIES, PLAIN_KERNELS, Parameters, strong_kernels, with_features
from strucker.io.source import Source

MOST_FOR_GP = 5000  # Each step of its tuning takes time n^3.


def one_kernel(problem: Problem, choice: KernelChoice, seed: int) -> Any:
    """The kernel named, or the plain one for this data."""
    kernel = _named_kernel(problem, choice, seed)
    (own,) = _share_out(choice.param, kernel=kernel)
    return _wrapped(kernel.set_params(**own), choice)


def candidates(problem: Problem, method: Method, y: np.ndarray, task: str, seed: int) -> list[list[Any]]:
    """For each kernel, its models. Naming both a kernel and a model gives just that one."""
    usual = "gp" if task == "regression" and len(y) <= MOST_FOR_GP else "svm"
    name = known_name(method.model or usual, MODELS, "--model")
    model = _model(name, task, seed)
    named = _named_kernel(problem, method, seed)
    if hasattr(getattr(named, "model", None), "score_profiles"):
        # A member pulls only weakly on its profile: the signal is in the length, which a cosine divides out.
        named.set_params(normalize=None, regularization=0.1, likelihood_weight=0.25)
        method = replace(method, wrap=method.wrap or "radial")
    for_kernel, for_model = _share_out(method.param, kernel=named, model=model)
    if method.kernel or method.hmm or for_kernel:
        kernels = [named.set_params(**for_kernel)]
    else:
        recipes = strong_kernels(problem, task, is_gp=name == "gp")
        if name == "feature-svm" and not for_model.get("n_components"):
            recipes = with_features(recipes, len(y))
        kernels = [_kernel(problem, *recipe, seed) for recipe in recipes]
    is_exact = method.kernel and method.model
    grid = [{}] if is_exact else _grid(model, y, task)[: 1 if "C" in for_model else None]
    table = [
        [clone(model).set_params(kernel=_wrapped(kernel, method), **own | for_model) for own in grid]
        for kernel in kernels
    ]
    # A column in large units would drown the others, and can stall an SVM.
    if problem.subject == "numbers" and not _needs_raw_numbers(named, for_kernel):
        return [[make_pipeline(StandardScaler(), model) for model in row] for row in table]
    return table


def _needs_raw_numbers(kernel: Any, given: Parameters) -> bool:
    """Fingerprints must stay bits, and a length or period is in the units of the user's columns."""
    return "length_scale" in given or isinstance(kernel, strucker.TanimotoKernel | strucker.PeriodicKernel)


def _grid(model: Any, y: np.ndarray, task: str) -> list[Parameters]:
    if "C" not in model.get_params():
        return [{}]
    if task == "classification":
        sizes = np.unique(y, return_counts=True)[1]
        weighted = [{"C": 1, "class_weight": "balanced"}] if sizes.max() > 3 * sizes.min() else []
        return [*({"C": C} for C in PENALTIES), *weighted]
    unit = float(f"{y.std():.1g}")
    shared = {"epsilon": float(f"{unit / 10:g}")}
    if isinstance(model, strucker.KernelSVR) and unit < 1:  # libsvm's tolerance is in the targets' units too.
        shared["tol"] = float(f"{unit * model.tol:g}")
    return [{"C": float(f"{C * unit:g}"), **shared} for C in PENALTIES]


def last_step(model: Any) -> Any:
    """The model that holds the kernel."""
    return model[-1] if isinstance(model, Pipeline) else model


def describe(model: Any) -> str:
    """The Python that builds it, on one line."""
    with sklearn.config_context(print_changed_only=True):
        text = " ".join(last_step(model).__repr__(N_CHAR_MAX=10_000).split())
    return text + " on standardised columns" * isinstance(model, Pipeline)


def _named_kernel(problem: Problem, choice: KernelChoice, seed: int) -> Any:
    given = choice.kernel or ("fisher" if choice.hmm else PLAIN_KERNELS.get(problem.subject, "spectrum"))
    name = known_name(given, KERNELS, "--kernel")
    if problem.data.kind not in KERNELS[name].kinds:
        suited = [other for other, entry in KERNELS.items() if problem.data.kind in entry.kinds]
        raise UsageError(
            f"--kernel {name} is not for {problem.data.kind}. Choose among: {', '.join(suited)}."
        )
    if choice.hmm and name != "fisher":
        raise UsageError(f"--hmm is for --kernel fisher, not {name}.")
    if name == "fisher":
        return _kernel(problem, name, {"model": _hmm(problem, choice.hmm, seed)}, seed)
    # The cosines of walk counts are so close to 1 that an SVM may predict one class for everything.
    return _kernel(problem, name, {"normalize": "tanimoto"} if name == "random-walk" else {}, seed)


def _hmm(problem: Problem, path: str | None, seed: int) -> Any:
    if path is None:
        cls = strucker.ProfileHMM if problem.alphabet == "protein" else strucker.CategoricalHMM
        return cls(problem.alphabet, random_state=seed)
    is_profile = Source.of(path).head.lstrip().startswith(b"HMMER")
    model = strucker.ProfileHMM.from_hmmer(path) if is_profile else strucker.ProfileHMM.from_alignment(path)
    if model.encoder().alphabet != problem.alphabet:
        raise UsageError(
            f"{path} is for {model.alphabet}, but the items read as {problem.alphabet}. See --alphabet."
        )
    return model


def _kernel(problem: Problem, name: str, parameters: Parameters, seed: int) -> Any:
    return _construct(KERNELS[name].class_name, problem.settings | {"random_state": seed}, parameters)


def _model(name: str, task: str, seed: int) -> Any:
    class_name = MODELS[name].classes if task == "classification" else MODELS[name].values
    if not class_name:
        raise UsageError(f"--model {name} does no {task}. Choose another model, or set --task.")
    return _construct(class_name, {"random_state": seed}, {})


def _construct(class_name: str, where_taken: Parameters, parameters: Parameters) -> Any:
    cls = getattr(strucker, class_name)
    taken = inspect.signature(cls).parameters
    return cls(**{name: value for name, value in where_taken.items() if name in taken} | parameters)


def _wrapped(kernel: Any, choice: KernelChoice) -> Any:
    try:
        kernel.check_parameters()
    except ValueError as error:
        raise UsageError(str(error)) from error
    return getattr(strucker, WRAPPERS[choice.wrap])(kernel) if choice.wrap else kernel


def _share_out(texts: Sequence[str], **owners: Any) -> list[Parameters]:
    """Give each NAME=VALUE to the first owner that has NAME. `model.NAME` names the owner."""
    shares: dict[str, Parameters] = {role: {} for role in owners}
    names = {role: [n for n in owner.get_params() if n != "kernel"] for role, owner in owners.items()}
    # The parameters of a Fisher kernel's HMM also go by their short names.
    homes = {name.rpartition("__")[2]: (role, name) for role in owners for name in names[role]} | {
        prefix + name: (role, name)
        for role in reversed(owners)
        for name in names[role]
        for prefix in ("", f"{role}__")
    }
    for text in texts:
        given, equals, value = text.partition("=")
        key = given.strip().replace("-", "_").replace(".", "__")
        if not equals:
            raise UsageError(f"--param {text!r} needs a value, as in --param k=6.")
        if key not in homes:
            offers = "; ".join(
                f"{type(owners[role]).__name__} takes {', '.join(names[role])}" for role in owners
            )
            raise UsageError(f"--param {given!r} is unknown. {offers}.")
        role, name = homes[key]
        shares[role][name] = _value(value.strip())
    return list(shares.values())


def _value(text: str) -> Any:
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    return text
