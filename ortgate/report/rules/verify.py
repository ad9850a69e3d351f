"""The rules of `ortgate verify`."""

from ortgate.report.rules import Rule

WRONG_SLOT = Rule(
    "wrong-slot",
    "error",
    "A function is pinned at a slot, or a byte offset, that holds another function.",
    "The binding calls that other function with the wrong arguments.",
    "Use upstream's number. If yours is right on some releases, request or name those instead.",
    title="{subject} is pinned at the wrong slot",
)
MISSING_MEMBER = Rule(
    "missing-member",
    "error",
    "A struct that mirrors a function table lacks members before its last one.",
    "Every later field lies too low, and calls another function.",
    "Insert the members in the message, or as many pointers of padding; `--fix` does so where the "
    "mirror has placeholders. If it is right on some releases, request or name those instead.",
    title="{subject} is missing from the mirror",
)
EXTRA_MEMBER = Rule(
    "extra-member",
    "error",
    "A struct that mirrors a function table has a field that the table does not have there.",
    "That field and every later one call another function.",
    "Remove the field. If the mirror is right on some releases, request or name those instead.",
    title="{subject} does not belong here",
)
NAME_MISMATCH = Rule(
    "name-mismatch",
    "warning",
    "A name differs from upstream's, but its neighbours or its signature show what it stands for.",
    "The call may work, but a reader is misled. It is an error where the name is that of a member "
    "which takes another handle, since such a call corrupts memory.",
    "If the call works, use upstream's name or map yours to it in the config, and keep the number.",
    title="misleading name for {subject}",
)
WRONG_ENUM = Rule(
    "wrong-enum",
    "error",
    "An enumerator has another value than upstream's, or is used for another enum. It is a warning "
    "where that may be meant, as when two cases give one value.",
    "The library acts on another choice: it reads a tensor as another type, or refuses.",
    "Use the value in the message. Not every enum counts up by one.",
    title="{subject} has the wrong value",
)
WRONG_LAYOUT = Rule(
    "wrong-layout",
    "error",
    "A struct's size or field offsets differ from upstream's, on the requested API version or on "
    "a release that you named.",
    "The library reads one option as another, or reads past the end of the caller's memory.",
    "Match the layout of the releases that you ship, and name them with --release.",
    title="wrong layout at {subject}",
)
LAYOUT_VARIES = Rule(
    "layout-varies",
    "warning",
    "A struct is right for some of the checked releases, and not for others. It is a note where "
    "older releases lack a struct as a whole, or fields behind its version field.",
    "Another release reads one option as another, ignores a field, or reads past the struct's end.",
    "Ship only the releases that the struct is right for, and name them with --release.",
)
LAYOUT_CHANGED = LAYOUT_VARIES.in_case(
    "layout-changed",
    "a later release changed {subject}",
    "If you pass this struct, ship only older releases, and name them with --release.",
    formerly=WRONG_LAYOUT.id,
)
NEWER_LAYOUT = LAYOUT_VARIES.in_case(
    "newer-layout",
    "older releases lack {subject}",
    "Do not rely on the fields, or request a newer API version if you ship no older library.",
    formerly=WRONG_LAYOUT.id,
)
OLDER_LAYOUT = LAYOUT_VARIES.in_case(
    "older-layout",
    "{subject} has an older layout",
    "Keep the version field low, or add the newer fields.",
    formerly=WRONG_LAYOUT.id,
)
UNFIXED_LAYOUT = Rule(
    "unfixed-layout",
    "error",
    "A struct stands for one of upstream's tables or structs, but does not ask for C's layout, as "
    "in Rust without `repr(C)` or Zig without `extern`. It is a warning when no use of it with "
    "the library was found.",
    "The compiler may reorder the fields, so a call or an option lands on another.",
    "Ask for C's layout, as the message says.",
    title="{subject} does not ask for C's layout",
)
WRONG_SIGNATURE = Rule(
    "wrong-signature",
    "error",
    "A function's parameter or argument count is wrong, or the width or class of a parameter or "
    "its result, or what a pointer is stated to point to.",
    "The library reads arguments from registers or stack bytes that the caller never set.",
    "Match upstream's C declaration. Signedness and const do not matter.",
    title="{subject} has the wrong signature",
)
NARROW_PATH = Rule(
    "narrow-path",
    "warning",
    "A narrow string is passed as a path, which is UTF-16 on Windows. "
    "It is an error for a Windows target.",
    "On Windows the library reads another path, and does not find the file.",
    "Pass UTF-16 on Windows.",
    formerly=WRONG_SIGNATURE.id,
    title="{subject} takes a UTF-16 path on Windows",
)
VOID_RESULT = Rule(
    "void-result",
    "warning",
    "A result is declared for a function that returns nothing.",
    "The call works, but its result is garbage, and crashes if it is read as a status.",
    "Declare the result as void.",
    formerly=WRONG_SIGNATURE.id,
    title="{subject} returns nothing",
)
WIDE_ENUM_OUTPUT = Rule(
    "wide-enum-output",
    "warning",
    "A function writes an enum, and is given a pointer to a 64-bit integer.",
    "Half of the variable keeps its old bytes, so it is right only if it starts as zero.",
    "Pass a pointer to a 32-bit integer.",
    formerly=WRONG_SIGNATURE.id,
    title="{subject} writes only 32 bits",
)
MISSING_STDCALL = Rule(
    "missing-stdcall",
    "error",
    "A function is __stdcall on windows-x86, but the binding calls it as cdecl.",
    "Both sides take the arguments off the stack, which corrupts it.",
    "Declare the function with the stdcall or the system convention.",
    title="{subject} is __stdcall",
)
BEYOND_API_VERSION = Rule(
    "beyond-api-version",
    "error",
    "A slot that is pinned or called is newer than the API version that the binding requests.",
    "An older library accepts the request, and the call jumps through memory past its table.",
    "Request the version that it needs if you ship no older library, or stop using the function.",
    title="{subject} needs a newer API version",
)
NEWER_DECLARATION = Rule(
    "newer-declaration",
    "warning",
    "An enumerator, or a table's member that is not seen to be called, is newer than the API "
    "version that the binding requests. It is a note for a table that is new as a whole, and for "
    "an enumerator that is only listed.",
    "An older library refuses the value. Calling the member reads past that library's table.",
    "Use it only with libraries that have it, or request a newer API version.",
)
NEWER_MEMBER = NEWER_DECLARATION.in_case(
    "newer-member",
    "older libraries lack {subject}",
    "Call none of them, or request the version in the message if you ship no older library.",
    formerly=BEYOND_API_VERSION.id,
)
NEWER_ENUMERATOR = NEWER_DECLARATION.in_case(
    "newer-enumerator",
    "older libraries lack {subject}",
    "Pass the value only to libraries that know it, or request a newer API version if you ship "
    "no older library.",
)
UNRESOLVED_NAME = Rule(
    "unresolved-name",
    "warning",
    "A pin's name matches nothing upstream, or a read has no name or type, so it is unchecked. "
    "In a pin file, where names must be upstream's, it is an error. It is a note for what looks "
    "like an enumerator of the binding's own, such as `Unknown = -1`.",
    "A wrong number under this name would go unnoticed.",
    "Use upstream's name, or map yours to it in the config.",
    title="cannot tell what {subject} means",
)
UNREADABLE_PIN = Rule(
    "unreadable-pin",
    "warning",
    "Source seems to hold a pin, but has a syntax error or a value that cannot be evaluated, or "
    "only resembles one and is not seen to reach ORT. Or it calls an address that is not "
    "explained, or a read seems wrong but rests on a guess.",
    "A wrong number here would go unnoticed.",
    "Correct the syntax, write the number as a literal, or state the pin in a pin file.",
    title="cannot check {subject}",
)
UNSERVED_API_VERSION = Rule(
    "unserved-api-version",
    "error",
    "A release or header that you named is older than the API version that the binding requests.",
    "GetApi returns NULL there, and a binding that does not test for it crashes on the first call.",
    "Name only the releases that you ship, or request an older version if it has all that you use.",
    title="{subject} is too new for a release",
)
API_VERSION_CONFLICT = Rule(
    "api-version-conflict",
    "warning",
    "The config states another API version than the source requests.",
    "The slots were checked against a version that the running program may not ask for.",
    "Remove api_version from the config, or correct the source.",
    title="the config and the source disagree on {subject}",
)
OLDER_REQUEST = Rule(
    "older-request",
    "warning",
    "The source requests two API versions, and one is too old for its slots.",
    "A newer slot that is read through the older request may lie past the table.",
    "Make the requests agree.",
    formerly=API_VERSION_CONFLICT.id,
    title="{subject} is requested at two versions",
)
NEWER_THAN_RECORDS = Rule(
    "newer-than-records",
    "warning",
    "The binding requests an API version newer than every recorded release.",
    "Pins that only the newer header has are unchecked.",
    "Fetch that release with `ortgate headers fetch` and give it with --header.",
    title="{subject} is newer than every record",
)
NOT_RECORDED = Rule(
    "not-recorded",
    "note",
    "A declaration was not recorded for some releases, so the nearest record stood in for it. "
    "`verify` shows it only with --verbose.",
    "If upstream changed it in those releases, the change goes unnoticed.",
    "Fetch those releases with `ortgate headers fetch` and give them with --header.",
    title="{subject} is not recorded for every release",
)
NO_PINS_IN_PATH = Rule(
    "no-pins-in-path",
    "warning",
    "A file or folder that you named holds no pin, and nothing that a pin elsewhere needs.",
    "If it does hold slot numbers, they were not recognised, and a wrong one would go unnoticed.",
    "Put `slot` in their names, name their accessor in the config, or leave the path out.",
    title="no pins in {subject}",
)
ALTERED_HEADER = Rule(
    "altered-header",
    "warning",
    "A header that you gave, or a copy of upstream's in your tree, differs in ABI from every "
    "recorded release of its API version. For a copy in your tree, a break is an error.",
    "A binding that matches a false copy does not match the real library.",
    "Replace the copy with `ortgate headers fetch`, unless you build ORT from these very files.",
    title="{subject} differs from upstream's",
)
UNKNOWN_OPTION = Rule(
    "unknown-option",
    "warning",
    "A string is nearly one of upstream's option keys or providers' names, or is a key that a "
    "checked release lacks. A key that resembles none of upstream's is a provider's own.",
    "ORT ignores a key that it does not know, so the option has no effect and nothing says so.",
    "Correct the spelling, or rely on the option only in the releases that have it.",
    title="ORT may ignore {subject}",
)
DEPRECATED = Rule(
    "deprecated",
    "warning",
    "The binding calls a function that upstream has deprecated. To mirror it is no finding.",
    "It still works, but upstream no longer develops it.",
    "Call its replacement, which `ortgate show` names.",
    title="{subject} is deprecated",
)
