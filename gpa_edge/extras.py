"""The packages that only an extra installs."""

from importlib.util import find_spec

from gpa_edge.errors import GpaError


def installed(*modules: str) -> bool:
    return all(find_spec(module) for module in modules)


def require(purpose: str, *modules: str, extra: str = "redact") -> None:
    if not installed(*modules):
        raise GpaError(f'{purpose} needs the {extra} extra. In the checkout, run pip install ".[{extra}]".')
