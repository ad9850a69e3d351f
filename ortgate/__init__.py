"""A slot gate and ABI checker for ONNX Runtime bindings. See docs/reference/python-api.md."""

# Not from `typing`: every run starts here, before Ctrl-C has been made quiet.
TYPE_CHECKING = False

__version__ = "0.3.0"
__all__ = [
    "CannotCheck",
    "Finding",
    "Report",
    "audit",
    "diff",
    "render",
    "smoke",
    "trace",
    "verify",
]

if TYPE_CHECKING:
    from ortgate.commands.audit.command import audit
    from ortgate.commands.diff.command import diff
    from ortgate.commands.smoke.command import smoke
    from ortgate.commands.trace.command import trace
    from ortgate.commands.verify.command import verify
    from ortgate.errors import CannotCheck
    from ortgate.report.formats import render
    from ortgate.report.model import Finding, Report
else:
    # Every run of the command line imports this package, so the API loads on first use.
    _HOMES = {
        "CannotCheck": "errors",
        "Finding": "report.model",
        "Report": "report.model",
        "render": "report.formats",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        home = _HOMES.get(name, f"commands.{name}.command")
        return getattr(import_module(f"{__name__}.{home}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
