"""Whether the shipped releases read the models that are shipped with them."""

from collections.abc import Iterator, Sequence

from ortgate.checks.audit.gaps import Need, find_gaps
from ortgate.libraries import model_support
from ortgate.libraries.platform_offers import Offer
from ortgate.libraries.shipped import Model, Shipped, grouped
from ortgate.libraries.versions import minor_of
from ortgate.place import Place
from ortgate.report.model import Finding


def releases_for_models(copies: Sequence[Shipped]) -> list[int]:
    """The minor number of each target's newest copy, if the table of limits covers it."""
    by_target = grouped((copy for copy in copies if copy.version), lambda copy: copy.target)
    newest = {max(minor_of(copy.version or "") for copy in same) for same in by_target.values()}
    return sorted(release for release in newest if release <= model_support.newest_known())


def check_models(models: Sequence[Model], copies: Sequence[Shipped]) -> Iterator[Finding]:
    offers = [
        Offer(f"release 1.{release}", model_support.limits_of(release))
        for release in releases_for_models(copies)
    ]
    gaps = [
        next(find_gaps(model.spot.name, Place(model.spot.path), _needs(model), offers), None)
        for model in models
    ]
    for model, gap in zip(models, gaps, strict=True):
        # A folder may hold models that nothing loads, such as the test data of the onnx package.
        may_be_unused = not model.spot.package_suffix and not all(gaps)
        if gap:
            cause = f"{gap.rule} {gap.actual}"
            yield gap._replace(severity="warning", cause=cause) if may_be_unused else gap


def _needs(model: Model) -> Iterator[Need]:
    yield Need("IR version", str(model.ir_version))
    for domain in model_support.limited_domains():
        if domain in model.opsets:
            yield Need(domain, str(model.opsets[domain]))
