"""The rules of `ortgate smoke`."""

from ortgate.report.rules import Rule

NOT_A_LIBRARY = Rule(
    "not-a-library",
    "error",
    "The file is no shared library: a Git LFS pointer, a truncated download, a dangling link, an "
    "archive or a program. It is a warning for a dangling link among the other copies.",
    "Loading fails, or a truncated file ends the process with SIGBUS.",
    "Fetch or unpack the real library.",
    title="the file is no shared library",
)
WRONG_PLATFORM = Rule(
    "wrong-platform",
    "error",
    "The library is built for another system or architecture than this process or a consumer.",
    "The loader refuses it, often with a message that the file does not exist.",
    "Use the build for this system and architecture.",
    title="built for another platform",
)
SYSTEM_TOO_OLD = Rule(
    "system-too-old",
    "error",
    "A file needs a newer system, C library or C++ runtime than this machine has, or than its "
    "package promises or ships.",
    "The loader refuses it.",
    "Install a newer runtime library, or use a build made for an older system.",
    title="{subject} is needed, but not offered",
)
MISSING_DEPENDENCY = Rule(
    "missing-dependency",
    "error",
    "The loader cannot find a library that this one needs, directly or through another.",
    "Loading fails, and many bindings then report that ONNX Runtime itself is missing.",
    "Install the dependency, or put its folder on the loader's path.",
    title="the loader cannot find {subject}",
)
EXECUTABLE_STACK = Rule(
    "executable-stack",
    "error",
    "The library demands an executable stack. It is a warning where this system still grants one.",
    "glibc 2.41 and later, and SELinux, refuse to load it.",
    "Run `patchelf --clear-execstack` on it, or link it with `-z noexecstack`.",
    title="the library demands an executable stack",
)
LOAD_FAILED = Rule(
    "load-failed",
    "error",
    "The loader refuses the library for a reason that no other rule covers.",
    "No program can load it here.",
    "Act on the loader's own words, which the message quotes.",
    title="the loader refuses the library",
)
NO_ENTRY_POINT = Rule(
    "no-entry-point",
    "error",
    "The library does not export OrtGetApiBase.",
    "A binding has no way into the C API.",
    "Name ONNX Runtime itself, and not a provider, a Python extension or another library.",
    title="the library does not export {subject}",
)
MISSING_EXPORT = Rule(
    "missing-export",
    "error",
    "A consumer imports an `Ort` function that its copy does not export. It is a warning for one "
    "that a binding looks up by name.",
    "The consumer does not load, or it stops at the call.",
    "Ship a build that has the function, such as one with that provider, or do not link it.",
    title="the library does not export {subject}",
)
NO_API = Rule(
    "no-api",
    "error",
    "OrtGetApiBase returns NULL, or GetApi does for every version.",
    "A binding that does not check for NULL crashes at its first call.",
    "Use a complete build of ONNX Runtime.",
    title="{subject} returns NULL",
)
CRASH = Rule(
    "crash",
    "error",
    "The process died: while loading the library, in a call, or at exit.",
    "Under `smoke`, the library ends any program in the same way. Under `trace`, the program may "
    "have given it a bad argument.",
    "Use another build. SIGILL means that this one needs instructions that the processor lacks. "
    "Under `trace`, first check the arguments of the call that was running.",
    title="the library ended the process, at step {subject}",
)
HANG = Rule(
    "hang",
    "error",
    "The run did not end in time.",
    "A program stops at the same step.",
    "Use another build, or raise --timeout on a slow machine.",
    title="the library hangs, at step {subject}",
)
CALL_FAILED = Rule(
    "call-failed",
    "error",
    "A call that must succeed returned an error status.",
    "The library cannot run a model of one operator.",
    "Act on the library's message. A minimal build reads no ONNX models, so use a full one.",
    title="{subject} returned an error",
)
WRONG_RESULT = Rule(
    "wrong-result",
    "error",
    "The library gave a wrong value, shape, element type, name or error code.",
    "Models give wrong answers in silence.",
    "Use another build, and report the fault to whoever made this one.",
    title="{subject} gave a wrong result",
)
NULL_SLOT = Rule(
    "null-slot",
    "error",
    "A slot that the runner or a binding calls is NULL. It is a warning for any other slot, and "
    "for a table that the build leaves out, such as OrtTrainingApi.",
    "A call through it crashes.",
    "Use a build that has the function, or check for NULL before the call.",
    title="{subject} is NULL in this library",
)
LIBRARY_TOO_OLD = Rule(
    "library-too-old",
    "error",
    "The library does not serve the API version that was requested. It is a warning when only "
    "some of a binding's features select that version, and for another copy that nothing "
    "is known to use.",
    "GetApi returns NULL, and a binding that does not check for that crashes.",
    "Use a later release, or request an older version.",
    title="the library does not serve the requested API version",
)
VERSION_MISMATCH = Rule(
    "version-mismatch",
    "warning",
    "The library's version string disagrees with the API versions that it serves.",
    "A binding that goes by the string requests a version that is refused.",
    "Go by what GetApi serves, and build the library from a release tag.",
    title="the version string disagrees with the API",
)
UNRECORDED_RELEASE = Rule(
    "unrecorded-release",
    "note",
    "The library's release has no record, so the nearest record stands in.",
    "What that release added or changed is not compared.",
    "Upgrade ortgate, or run `ortgate verify` with the release's header.",
    title="the library's release has no record",
)
COPIES_DIFFER = Rule(
    "copies-differ",
    "warning",
    "Another copy of the library has another version.",
    "A program that searches in another order loads that one.",
    "Remove the copy that you do not want, or load the library by its full path.",
    title="another copy has another version",
)
MISSING_SONAME_LINK = Rule(
    "missing-soname-link",
    "warning",
    "No file beside the library has its SONAME. It is an error when a consumer cannot start.",
    "Loading it by its path works, but a program that is linked against it does not start.",
    "Make a symbolic link of that name to the library.",
    title="no file is named {subject}",
)
SONAME_MISMATCH = Rule(
    "soname-mismatch",
    "error",
    "A consumer asks for another library name than this library's SONAME.",
    "The consumer does not load, or it loads another copy.",
    "Link the consumer against this library, or ship the release that it was linked against.",
    title="the consumer asks for {subject}",
)
SYMBOL_VERSION_MISMATCH = Rule(
    "symbol-version-mismatch",
    "error",
    "A consumer needs a symbol version, VERS_x.y.z, that the library does not define.",
    "The loader refuses the consumer, even when the releases differ only in their patch number.",
    "Link the consumer against this library, or ship the release that it was linked against.",
    title="the library does not define {subject}",
)
PROVIDER_NOT_LOADED = Rule(
    "provider-not-loaded",
    "error",
    "An execution provider cannot load: the build lacks it, its file is absent, or a library that "
    "it needs is missing. It is a warning for one that --provider does not name.",
    "A program that asks for it fails, or runs on the CPU in silence.",
    "Install what the provider needs, and keep its file beside the library.",
    title="the {subject} provider cannot load",
)
PROVIDER_NOT_USED = Rule(
    "provider-not-used",
    "error",
    "An execution provider loads, but Add does not run on it.",
    "A session fails, or falls back to the CPU in silence.",
    "Check the device and its driver. Some providers, such as XNNPACK, have no Add of their own.",
    title="Add did not run on the {subject} provider",
)
MODEL_TOO_NEW = Rule(
    "model-too-new",
    "error",
    "A model's file format, or an opset that it imports, is newer than the library supports.",
    "No session can be made from it.",
    "Use a later release, or export the model for an older one.",
)
MODEL_IR_VERSION = MODEL_TOO_NEW.in_case(
    "model-ir-version",
    "the IR version of {subject} is too new",
    "Use a later release, or save the model with an older IR version.",
)
MODEL_OPSET = MODEL_TOO_NEW.in_case(
    "model-opset",
    "an opset of {subject} is too new",
    "Use a later release, or export the model with an older opset.",
)
MODEL_OPERATOR = Rule(
    "model-operator",
    "error",
    "A model uses an operator that the library does not have, or not for those element types.",
    "No session can be made from it.",
    "Use a build that has the operator, or export the model without it.",
    title="{subject} uses an operator that the library lacks",
)
MODEL_NOT_LOADED = Rule(
    "model-not-loaded",
    "error",
    "The library refuses a model for another reason, such as damage, missing external data, or "
    "the version of the ORT format.",
    "No session can be made from it.",
    "Act on the library's words, which a note quotes.",
    title="{subject} does not load",
)
PINS_UNCHECKED = Rule(
    "pins-unchecked",
    "warning",
    "A binding's pins were not compared with a record, because there is no compiler. "
    "The run cannot pass: with no error, it exits with 2.",
    "A wrong slot or layout goes unseen.",
    'Install a C compiler, run `pip install "ortgate[compiler]"`, or name one in CC.',
    title="the pins were not checked",
)
