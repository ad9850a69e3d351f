"""Running a case, and the one case that every run has."""

from ortgate.runtime import slots
from ortgate.runtime.child import models
from ortgate.runtime.child.api import Api, Failure, Refusal
from ortgate.runtime.child.engine import Engine, expect
from ortgate.worker import tell


class Case:
    """Tells the parent how a `with` block went, and releases the handles that it made."""

    def __init__(self, name: str, api: Api) -> None:
        self.name = name
        self.api = api
        self.ok = False
        self.is_declined = False
        """The case failed, and the parent process is left to explain why."""
        self.results: dict[str, object] = {}

    def __enter__(self) -> "Case":
        tell("case", self.name)
        self.api.__enter__()
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if isinstance(error, Failure):
            tell("failure", error.args)
        tell("results", self.results)
        self.api.__exit__()
        self.ok = error is None and not self.is_declined
        tell("case_ended", self.ok)
        return isinstance(error, Failure)


def check_sum(case: Case, engine: Engine, session: int) -> None:
    inputs = {b"a": engine.floats(1, 2, 3), b"b": engine.floats(6, 5, 4)}
    total = engine.run(session, inputs, b"sum")
    engine.expect_vector(total, slots.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, 3)
    values = memoryview(engine.data(total, 3 * 4)).cast("f").tolist()
    # JSON has no NaN or infinity.
    case.results["output"] = [value if value - value == 0 else str(value) for value in values]
    expect("[1, 2, 3] + [6, 5, 4]", values, [7.0, 7.0, 7.0])


def add(engine: Engine) -> bool:
    with Case("add", engine.api) as case:
        check_sum(case, engine, engine.session(models.add()))
    return case.ok


def load_model(engine: Engine, number: int, path: str, options: int) -> None:
    with Case(f"model-{number}", engine.api) as case:
        try:
            engine.session_from_file(path, options)
        except Refusal as refusal:
            case.is_declined = True
            case.results |= {"code": refusal.code, "reason": refusal.message}
