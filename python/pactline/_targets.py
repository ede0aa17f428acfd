"""Pipelines and profiles that a command line names, as `file.py:Name`."""

import importlib
import inspect
import sys
from pathlib import Path
from types import ModuleType

from ._calls import Request
from ._places import Mistake
from .profiles import Profile


def import_file(path: Path) -> ModuleType:
    """As part of its package, if it is in one, so that its relative imports work."""
    if not path.is_file():
        raise Mistake(
            f"there is no file {path}",
            "a relative path starts at the current folder, or at the one that `-C` names",
        )
    path = path.resolve()
    folder, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (folder / "__init__.py").exists():
        folder, names = folder.parent, [folder.name, *names]
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    module = importlib.import_module(".".join(names))
    if Path(module.__file__ or "").resolve() != path:
        raise Mistake(f"{path.name} has the name of another module", "rename it")
    return module


def find_named(word: str) -> tuple[ModuleType, object]:
    path, _, name = word.rpartition(":")
    module = import_file(Path(path))
    if not hasattr(module, name):
        raise Mistake(f"{path} has no `{name}`", "check the spelling")
    return module, getattr(module, name)


def siblings(module: ModuleType, pattern: str) -> list[ModuleType]:
    return [import_file(path) for path in sorted(Path(module.__file__ or "").parent.glob(pattern))]


def import_implementations(module: ModuleType) -> None:
    """They register themselves, so in a package nothing else has a reason to import them."""
    if module.__package__:
        for path in sorted(Path(module.__file__ or "").parent.glob("*implementations.py")):
            importlib.import_module(f"{module.__package__}.{path.stem}")


def profiles_in(modules: list[ModuleType]) -> list[tuple[str, Profile]]:
    return [
        item for module in modules for item in vars(module).items() if isinstance(item[1], Profile)
    ]


def find_profile(module: ModuleType, word: str) -> Profile | None:
    """By its own name or its variable's, in the module or else in a profiles.py beside it."""
    if ".py:" in word:
        found = find_named(word)[1]
        if not isinstance(found, Profile):
            raise Mistake(
                f"`{word}` is not a Profile", "name a variable that holds a pactline.Profile"
            )
        return found
    profiles = profiles_in([module])
    if not any(word in {"", variable, profile.name} for variable, profile in profiles):
        profiles += profiles_in(siblings(module, "profiles.py"))
    variables = {profile for variable, profile in profiles if variable == word}
    matches = variables or {profile for _, profile in profiles if word in {"", profile.name}}
    if len(matches) > 1 or (word and not matches):
        known = ", ".join(variable for variable, _ in profiles) or "none"
        problem = "there are several profiles" if matches else f"there is no profile `{word}`"
        raise Mistake(problem, f"choose one with `--profile`; the variables are: {known}")
    return next(iter(matches), None)


def words_for_dag(pipeline: type, request: Request) -> tuple[str, list[str]]:
    """A task can only name things that files define."""
    home = sys.modules[pipeline.__module__]
    if (
        getattr(home, pipeline.__name__, None) is not pipeline
        or not getattr(home, "__file__", None)
        or request.parameters
    ):
        raise ValueError(
            "a DAG needs a pipeline at the top level of a file, and holds no parameter's value"
        )
    assert request.profile is not None
    written_in = Path(request.profile._at.file).resolve()
    for module in list(sys.modules.values()):
        if Path(getattr(module, "__file__", None) or "").resolve() == written_in:
            for variable, value in vars(module).items():
                if value is request.profile:
                    return f"{Path(inspect.getfile(pipeline)).resolve()}:{pipeline.__name__}", [
                        f"--profile={written_in}:{variable}"
                    ]
    raise ValueError("a DAG needs a profile that is a variable at the top level of a file")
