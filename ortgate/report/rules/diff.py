"""The rules of `ortgate diff`. Errors break built programs, warnings break source, notes add."""

from ortgate.report.rules import Rule

_REBUILD = "Rebuild against the new header, and ship only releases on one side of the change."

MEMBER_INSERTED = Rule(
    "member-inserted",
    "error",
    "A slot or field was added before the end of its table or struct.",
    "Those after it move, so a built program calls other functions or sets other fields.",
    _REBUILD,
    title="{subject} was inserted",
)
MEMBER_REMOVED = Rule(
    "member-removed",
    "error",
    "A slot or field is gone, or another of a different type took its place.",
    "A built program calls another function, or jumps through memory past the table.",
    "Stop using it, or stay on releases that have it.",
    title="{subject} was removed",
)
MEMBER_MOVED = Rule(
    "member-moved",
    "error",
    "Slots or fields changed places, or a struct is packed or aligned in another way.",
    "A built program calls other functions or sets other fields.",
    _REBUILD,
    title="{subject} moved",
)
STRUCT_GREW = Rule(
    "struct-grew",
    "error",
    "Fields were appended to a struct that the caller allocates and that has no version field, "
    "or to one that is held by value.",
    "The library reads them from padding, or from past the end of the caller's memory.",
    "Rebuild against the new header, or set the options through the provider's key-value calls.",
    title="a struct grew at {subject}",
)
SIGNATURE_CHANGED = Rule(
    "signature-changed",
    "error",
    "A function or callback has another parameter count, parameter type, result or calling "
    "convention. What a pointer points to counts; const and parameter names do not.",
    "One side reads arguments that the other never set, or writes past what it was given.",
    _REBUILD,
    title="{subject} has another signature",
)
TYPE_CHANGED = Rule(
    "type-changed",
    "error",
    "A field, typedef or enum has another width or class, or points to another type.",
    "The two sides read the same bytes as different values.",
    _REBUILD,
    title="{subject} has another type",
)
ENUMERATOR_RENUMBERED = Rule(
    "enumerator-renumbered",
    "error",
    "An enumerator has another value, or one was inserted so that those after it have.",
    "The library acts on another choice than the one that a built program passes.",
    _REBUILD,
    title="values changed at {subject}",
)
DECLARATION_REMOVED = Rule(
    "declaration-removed",
    "error",
    "A table, struct layout, enum, enumerator or exported function is gone. It is a warning for "
    "what exists only in source: a typedef, an opaque type, or a second name for a value.",
    "A built program fails to load, or passes what the library no longer understands.",
    "Stop using it, or stay on releases that have it.",
    title="{subject} was removed",
)
API_VERSION_LOWERED = Rule(
    "api-version-lowered",
    "error",
    "The new side serves fewer API versions than the old side.",
    "GetApi returns NULL to a program that requests the old side's version.",
    "Request a version that both serve. If you meant an upgrade, give the older side first.",
    title="{subject} went down",
)
RENAMED = Rule(
    "renamed",
    "warning",
    "A slot, field, enumerator or type has a new name, with the same place, value or layout.",
    "Source that uses the old name no longer compiles. Built programs keep working if the meaning "
    "is the same, which a header cannot show.",
    "Check that it means the same, and use the new name when you rebuild.",
    title="{subject} was renamed",
)
TYPE_RESPELLED = Rule(
    "type-respelled",
    "warning",
    "A type became another of the same width and class, such as int to unsigned.",
    "Built programs keep working on this target, but source may no longer compile.",
    "Use the new type when you rebuild, and run diff for each --target that you ship.",
    title="the type of {subject} is spelled differently",
)
ADDED = Rule(
    "added",
    "note",
    "Something is new: a type, an enumerator, an exported function, or a member at the end of a "
    "table that the library owns or of a struct with a version field.",
    "None. A program that uses it needs the new release.",
    "Request the new API version before you use it.",
    title="{subject} is new",
)
