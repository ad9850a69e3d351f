"""The function types that entries reach or that stand with a name, and the calls without one."""

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import chain

from ortgate.bindings.builds import ALWAYS, Guard, both
from ortgate.bindings.fit import mismatches
from ortgate.bindings.flow.events import EntryCalled, EntryTyped, ForeignTyped, NamedType
from ortgate.bindings.flow.origins import ConstantBlock, Origin
from ortgate.bindings.flow.values import BY_NAME, SEVERAL, NamedEntry, Number, Read, Signature, Type
from ortgate.bindings.grouping import grouped
from ortgate.bindings.ledger import loading
from ortgate.bindings.ledger.build_facts import BuildFacts
from ortgate.bindings.names import ENTRY_TABLE, letters, words
from ortgate.bindings.pins import UNKNOWN_TYPE, UNSTATED, SignaturePin, is_pointer
from ortgate.bindings.site import Site

_WINDOWS = Guard("on", "windows")


class _Variants:
    """The pins that one signature gives, by which of its types' guards hold."""

    def __init__(self, signature: Signature) -> None:
        stated = signature.parameters or ()
        self.guards = {type_.guard for type_ in chain(signature.result or (), *stated)} - {ALWAYS}
        type_names = tuple((types[0].name, types[0].home) for types in stated)
        self.type_names = type_names if any(name for name, _ in type_names) else ()
        self.pins: dict[tuple[bool, ...], SignaturePin] = {}


class SignatureLedger:
    def __init__(self, facts: BuildFacts) -> None:
        self._facts = facts
        casts, calls = facts.events.of(EntryTyped), facts.events.of(EntryCalled)
        self._typed = grouped((key, typed) for typed in casts if (key := _key(typed.subject)))
        self._calls = grouped((key, call) for call in calls if (key := _key(call.entry)))
        self.undeclared: set[str] = facts.events.once("undeclared", set)
        """The types that no file read so far declares."""
        self.named_parameters: set[tuple[str, str, tuple[tuple[object, ...], ...]]] = set()
        """For a member, the binding's names for the types of its parameters."""
        typed_at = ({typed.signature.site for typed in listed} for listed in self._typed.values())
        self._sharers = Counter(chain(*typed_at))
        """How many different entries each function type is given to."""
        of_exports = chain(*(self._typed.get(name, ()) for name in facts.names.exports))
        self._of_exports = {typed.signature.site for typed in of_exports}
        called_at = ({call.site for call in listed} for listed in self._calls.values())
        self._callers = Counter(chain(*called_at))
        """How many different entries each place calls."""
        self._loose: dict[str, list[NamedType]] = {}
        for named in self._unreached(facts.events.of(NamedType)):
            member = next(iter(facts.names.members_named(named.name).values()), named.name)
            self._loose.setdefault(member, []).append(named)

    def of(self, number: Number, table: str, member: str) -> list[SignaturePin]:
        """What a numbered entry is typed or called as, if it is this member."""
        return self._pins(number.origin, table, member, number.origin.site)

    def _pins(
        self, key: Origin | str, table: str, member: str, own: Site | None
    ) -> list[SignaturePin]:
        """`own` is where the number is written. Calls count only where no type lists parameters."""
        found = list(self._declared(key, table, member, own))
        if not any(pin.parameters and not is_blurred for pin, is_blurred in found):
            found += self._counted(key, table, member, own)
        # What comes out of a variable that holds several entries may be meant for another one.
        kept = (pin for pin, is_blurred in found if not is_blurred or self.fits(pin))
        return list(dict.fromkeys(kept))

    def _declared(
        self, key: Origin | str, table: str, member: str, own: Site | None
    ) -> Iterator[tuple[SignaturePin, bool]]:
        has, names = self._facts.build.has, self._facts.names
        typed = [
            use
            for use in self._typed.get(key, ())
            if has(use.signature.guard) and has(getattr(use.subject, "guard", use.signature.guard))
        ]
        # A type that the entry itself reaches beats one that is only passed along with its number.
        typed = [use for use in typed if not isinstance(use.subject, Number)] or typed
        typed = [use for use in typed if not use.is_guessed] or typed
        for subject, signature, site, _ in typed:
            if table and subject.guess == BY_NAME and signature.site in self._of_exports:
                continue  # A field that holds an export may be named like a member.
            where = signature.site
            is_own = member in names.members_named(signature.name).values()
            if self._sharers[signature.site] > 1 and not is_own:
                where = own if own and not signature.name else site
            where = where if where.at >= 0 else own or site
            yield self.pin(signature, table, member, where, key), subject.guess == SEVERAL

    def _counted(
        self, key: Origin | str, table: str, member: str, own: Site | None
    ) -> Iterator[tuple[SignaturePin, bool]]:
        for entry, arguments, site, _ in self._calls_of(key):
            is_certain = getattr(entry, "is_certain", True)
            if arguments is not None and is_certain and not site.module.is_from_tokens:
                is_shared = own and site.module is own.module and self._callers[site] > 1
                place = (own if own and is_shared else site).place
                pin = SignaturePin(table, member, UNSTATED, (UNSTATED,) * len(arguments), place)
                yield pin._replace(is_exact=True), entry.guess == SEVERAL

    def fits(self, pin: SignaturePin) -> bool:
        names = self._facts.names
        declared = (names.history.members[pin.table] if pin.table else names.exports)[pin.name]
        first = self._facts.history.first_with(pin.table, pin.name)
        is_current = pin.name in getattr(names.newest.structs.get(pin.table), "ctypes", ())
        abi = first.abi if first and not is_current else names.newest
        found = next(mismatches(pin, declared, abi, self._facts.build.target), None)
        return found is None or found.severity != "error"

    def miscounts(self, pin: SignaturePin) -> bool:
        counted = pin.parameters and (UNSTATED,) * len(pin.parameters)
        untyped = pin._replace(result=UNSTATED, parameters=counted, stdcall=None)
        return bool(counted) and not self.fits(untyped)

    def has_type(self, number: Number) -> bool:
        return number.origin in self._typed

    def named(self, table: str, member: str) -> list[SignaturePin]:
        """The types that have a member's name, and that no entry is seen to reach."""
        loose = self._loose.get(member, ())
        listed = (one for one in loose if self._struct_of(one.name, one.block) in ("", table))
        return [self.pin(typed.signature, table, member, typed.site) for typed in listed]

    def by_name(
        self, pinned: Set[tuple[str, str]], fields: Iterable[NamedType]
    ) -> Iterator[SignaturePin]:
        """For entries that are taken by name, and for types that merely have a member's name."""
        for key in [entry for entry in {**self._typed, **self._calls} if isinstance(entry, str)]:
            for table, member in self._owners(key, pinned):
                # A right call of what the binding does not pin is the compiler's business.
                for pin in self._pins(key, table, member, None):
                    if (table, member) in pinned or not pin.is_exact or not self.fits(pin):
                        yield pin
        yield from self._default_results()
        loose = [typed for listed in self._loose.values() for typed in listed]
        for named in (*loose, *self._unreached(fields)):
            is_callback = self._struct_of(named.name, named.block)
            name = named.name if is_callback else _export_in(named.name, self._facts.names.exports)
            for table, member in self._owners(name, pinned, named.block):
                is_own = member in self._facts.names.members_named(named.signature.name).values()
                site = named.signature.site if is_own else named.site
                pin = self.pin(named.signature, table, member, site)
                # `Run func(ctx Context) error` is some other function.
                is_native = UNKNOWN_TYPE not in (pin.result, *(pin.parameters or ()))
                is_distinctive = len(words(member)) > 1 and not named.is_variable
                if is_native or is_distinctive or self.fits(pin):
                    yield pin

    def _default_results(self) -> Iterator[SignaturePin]:
        for name in self._facts.names.exports:
            if not any(typed.signature.result for typed in self._typed.get(name, ())):
                for call in self._calls_of(name)[:1]:
                    for pin in loading.default_result(call, self._facts):
                        if pin.result == UNKNOWN_TYPE or not self.fits(pin):
                            yield pin

    def _calls_of(self, entry: Origin | str) -> list[EntryCalled]:
        return self._facts.build.keeps(self._calls.get(entry, ()))

    def _unreached(self, listed: Iterable[NamedType]) -> Iterator[NamedType]:
        """The types with a member's name that no entry gets, such as `typedef void (*RunFn)()`.

        A field counts only if most functions of its struct have upstream's names.
        """
        names, listed = self._facts.names, list(listed)
        foreign = {typed.site for typed in self._facts.events.of(ForeignTyped)}
        share: Counter[ConstantBlock] = Counter()
        for named in listed:
            if named.is_variable:
                share[named.block] += 1 if names.members_named(named.name) else -1
        for named in listed:
            signature = named.signature
            is_reached = signature.site in self._sharers and signature.name in ("", named.name)
            is_callback = bool(self._struct_of(named.name, named.block))
            is_upstreams = is_callback or names.is_upstreams(_export_in(named.name, names.exports))
            is_outvoted = named.is_variable and share[named.block] < 0
            # A plug-in may have a `run` too.
            is_member = named.is_variable and names.members_named(named.name)
            is_foreign = is_member and signature.site in foreign
            is_inside = named.site.module in self._facts.events.modules
            is_open = is_inside and is_upstreams and not (is_reached or is_outvoted or is_foreign)
            if is_open and self._facts.build.has(signature.guard):
                yield named

    def _struct_of(self, name: str, block: ConstantBlock) -> str:
        """The struct of upstream's that a block is named after, if that has such a member."""
        members = self._facts.history.members
        return next((title for title in block.titles if name in members.get(title, ())), "")

    def _owners(
        self, name: str, pinned: Set[tuple[str, str]], block: ConstantBlock | None = None
    ) -> list[tuple[str, str]]:
        names = self._facts.names
        if block and (struct := self._struct_of(name, block)):
            return [(struct, name)]
        if name in names.exports:
            return [("", name)]
        owners = names.members_named(name).items()
        return [owner for owner in owners if owner in pinned or owner[0] == ENTRY_TABLE][:1]

    def calls(self) -> Iterator[tuple[Origin | str, EntryCalled]]:
        return ((key, call) for key, calls in self._calls.items() for call in calls)

    def pin(
        self,
        signature: Signature,
        table: str,
        member: str,
        site: Site,
        entry: Origin | str | None = None,
    ) -> SignaturePin:
        """It is made once for all the builds that agree on the guards of its types."""
        key = signature, table, member, site
        known = self._facts.events.once(key, lambda: _Variants(signature))
        if table and known.type_names:
            self.named_parameters.add((table, member, known.type_names))
        holding = tuple(map(self._facts.build.has, known.guards))
        if holding not in known.pins:
            known.pins[holding] = self._new_pin(signature, table, member, site)
        pin = known.pins[holding]
        if not table:
            return pin._replace(is_called_export=bool(self._calls_of(member)))
        return self._as_used(pin, entry or member, site) if pin.parameters == () else pin

    def _as_used(self, pin: SignaturePin, entry: Origin | str, site: Site) -> SignaturePin:
        """`void (*Run)()` only fills a slot, unless it is called without a cast to another type."""
        calls = self._calls_of(entry)
        is_recast = any(typed.signature.parameters != () for typed in self._typed.get(entry, ()))
        if not calls or is_recast or self.fits(pin):
            return pin
        if not all(call.entry.guess for call in calls):
            return pin._replace(use="called", is_exact=not site.module.recasts)
        # A wrapper of the same name seldom takes as many arguments as C does.
        counted = ((UNSTATED,) * len(call.arguments) for call in calls if call.arguments)
        is_called = any(not self.miscounts(pin._replace(parameters=given)) for given in counted)
        return pin._replace(use="called" if is_called else "guessed")

    def _new_pin(self, signature: Signature, table: str, member: str, site: Site) -> SignaturePin:
        result = UNSTATED if signature.result is None else self.spelling(signature.result)
        stated, build = signature.parameters or (), self._facts.build
        parameters = None if signature.parameters is None else tuple(map(self.spelling, stated))
        guards = {signature.guard, *(type_.guard for type_ in build.keeps(chain(*stated)))}
        if table and table not in self._facts.names.tables:
            # A callback's text goes to ORT, so the runtime does not free it.
            result = result.replace("freed", "str")
            parameters = parameters and tuple(one.replace("freed", "str") for one in parameters)
        pin = SignaturePin(table, member, result, parameters, site.place, signature.stdcall)
        is_unix = loading.loads_only_unix(self._facts.events)
        is_built = all(both(guard, _WINDOWS) for guard in guards)
        return pin._replace(
            is_portable=is_built and not is_unix,
            knows_windows=is_built and (not is_unix or loading.knows_windows(self._facts.events)),
            may_be_wide="*i8" in (parameters or ()) and self._facts.events.makes_utf16,
        )

    def spelling(self, types: tuple[Type, ...]) -> str:
        """The type in this build. For `a if windows else b`, only what both have in common."""
        found = {self._resolved(type_.spelling) for type_ in self._facts.build.keeps(types)}
        if len(found) == 1:
            return found.pop()
        return "ptr" if found and all(map(is_pointer, found)) else UNKNOWN_TYPE

    def _resolved(self, spelling: str) -> str:
        stars, mark, name = spelling.partition("@")
        if not mark:
            return spelling
        names = self._facts.names
        own = names.type_names.get(letters(name), "")
        if own in names.newest.enums:
            return f"{stars}i32"
        if own in names.newest.typedefs:
            return f"{stars}ptr"
        if not stars and not own:
            self.undeclared.add(name)
        return stars + own if stars and own else f"{stars[1:]}ptr" if stars else UNKNOWN_TYPE


def _key(subject: Read | NamedEntry | Number) -> Origin | str | None:
    if isinstance(subject, NamedEntry):
        return subject.name
    number = subject if isinstance(subject, Number) else subject.number
    return number and number.origin


def _export_in(name: str, exports: Iterable[str]) -> str:
    """OrtGetApiBase for `DOrtGetApiBase`, and any other name as it is.

    Some exports are named like a member with `Ort` in front, and have another signature.
    """
    own = letters(name)
    if "ort" not in name.lower():
        return name
    return next((export for export in exports if letters(export) in own), name)
