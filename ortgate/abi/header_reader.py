"""Reading a real header: pycparser says what it declares, the host's compiler where it lies."""

from typing import NamedTuple

from ortgate.abi.compiler import CompileError, Toolchain
from ortgate.abi.header_files import INCLUDE, HeaderFiles
from ortgate.abi.record import Measures, Record, merged
from ortgate.errors import CannotCheck

# Old headers use bool without including it, and trimmed ones may have no use for ORTCHAR_T.
_SUBJECT = """\
#include <stdbool.h>
{includes}
#ifndef ORTCHAR_T
#define ORTCHAR_T char
#endif"""


class ParsedHeader(NamedTuple):
    api_version: int
    record: Record
    measures: Measures
    is_symbolic: bool
    """The record shows where ORTCHAR_T and ORT_API_CALL stand, so it holds on Windows too."""


def read_header(header: HeaderFiles, tools: Toolchain) -> ParsedHeader:
    from ortgate.abi.parse import UnreadableHeader, parse
    from ortgate.abi.preprocess import flattened, include_lines, preprocess
    from ortgate.abi.probe import Probe, StructSpelling
    from ortgate.abi.soundness import record_fault

    subject = _SUBJECT.format(includes=include_lines(header.files))
    try:
        preprocessed = preprocess(header.files, tools.commands)
        try:
            record, spellings = parse(preprocessed.text)
        except UnreadableHeader:
            # When the compiler refuses the header too, its message is the clearer one.
            Probe().run(tools, subject, flattened(header.files))
            raise
        if fault := record_fault(record):
            raise UnreadableHeader(fault)
        whole = merged(record)
        probe = Probe()
        api_version = probe.ask_value("ORT_API_VERSION")
        answers = probe.ask_about(
            whole,
            spell_type=lambda spelled: spelled,
            spell_struct=lambda name: StructSpelling(
                spellings[name], spellings[name], tuple(whole["structs"][name])
            ),
            spell_enumerators=lambda enum: [*whole["enums"][enum]],
        )
        probe.run(tools, subject, flattened(header.files))
    except CompileError as error:
        raise CannotCheck(_explain(header, str(error).replace("ort/", ""))) from error
    except UnreadableHeader as error:
        raise CannotCheck(
            f"cannot read {header.label} as an ORT header: {str(error).replace('ort/', '')}; "
            "give upstream's onnxruntime_c_api.h"
        ) from error
    measures = answers()
    for values in whole["enums"].values():
        values.update({name: measures["enumerators"][name] for name in values})
    return ParsedHeader(api_version(), record, measures, preprocessed.is_symbolic)


def _explain(header: HeaderFiles, error: str) -> str:
    for data in header.files.values():
        for match in INCLUDE.finditer(data):
            name = match[3].decode(errors="replace")
            if name not in header.files and name in error:
                if match[2] == b"<":
                    return (
                        f"{header.label} includes <{name}>, which upstream's C header does not; "
                        "give onnxruntime_c_api.h as it was released"
                    )
                return (
                    f"{header.label} includes {name}, which is not beside it; copy it from the "
                    "same release, or get all the files with `ortgate headers fetch`"
                )
    return (
        f"{header.label} does not compile: {error}; correct it, or get upstream's files with "
        "`ortgate headers fetch`"
    )


def require_portable(label: str, parsed: ParsedHeader, host_tools: Toolchain) -> None:
    """Refuse a header whose record would not stand for it on other targets."""
    from ortgate.abi.render import probe_records

    if not parsed.is_symbolic:
        cause = "it declares other things on Windows"
    elif probe_records([parsed.record], host_tools) != [parsed.measures]:
        cause = "packing or alignment directives change its layout"
    else:
        return
    raise CannotCheck(f"{label} can be checked only for the host: {cause}; leave out --target")
