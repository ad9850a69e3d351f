"""Calls through an OrtApi table, and ownership of the handles that they return."""

import ctypes
import os
import sys
from ctypes import byref, c_int, c_size_t, c_uint32, c_void_p

from ortgate.runtime import slots
from ortgate.worker import step, tell

if sys.platform == "win32":
    _FUNCTION_TYPE = ctypes.WINFUNCTYPE
else:
    _FUNCTION_TYPE = ctypes.CFUNCTYPE

_MAX_MESSAGE = 1000
_SIGKILL = 9
_NAMES = {
    slot: name.removeprefix("SLOT_").title().replace("_", "")
    for name, slot in vars(slots).items()
    if name.startswith("SLOT_")
}


class Failure(Exception):
    """A case cannot go on. The arguments are a rule's id, a subject, a message and a value."""


class Refusal(Failure):
    """A function returned an error status."""

    def __init__(self, function: str, code: int, message: str) -> None:
        text = f"{function} returned error {code}: {message or 'no message'}"
        super().__init__("call-failed", f"OrtApi.{function}", text, None)
        self.code = code
        self.message = message


class _EndOnCrash:
    """On Windows ctypes turns a crash in C code into OSError, where any other program would end."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, OSError):
            # ctypes gives some exceptions by code, and others as text, which may end in an address.
            text = str(error).removeprefix("exception: ").partition(" 0x")[0]
            code = getattr(error, "winerror", None)
            tell("windows_exception", code & 0xFFFFFFFF if code else text)
            os.kill(os.getpid(), _SIGKILL)


def entry(table: int, slot: int) -> int:
    return c_void_p.from_address(table + slot * ctypes.sizeof(c_void_p)).value or 0


def text_at(address: int) -> str:
    return bytes_at(address).decode(errors="replace")[:_MAX_MESSAGE] if address else ""


def bytes_at(address: int, size: int = -1) -> bytes:
    with _EndOnCrash():
        return ctypes.string_at(address, size)


def native_path(path: str) -> str | bytes:
    """ORTCHAR_T is wchar_t on Windows, which is how ctypes passes a str."""
    return path if sys.platform == "win32" else os.fsencode(path)


def invoke(name: str, function: int, *arguments: object, result: type | None = c_void_p) -> int:
    """Call an address. Integers come as ctypes values; any other argument is a pointer."""
    types = [
        type(argument) if isinstance(argument, c_int | c_size_t | c_uint32) else c_void_p
        for argument in arguments
    ]
    step(name)
    with _EndOnCrash():
        return _FUNCTION_TYPE(result, *types)(function)(*arguments) or 0


class Api:
    """Leaving `with api:` releases, newest first, what was created inside it."""

    def __init__(self, table: int) -> None:
        self._table = table
        self._scopes: list[list[tuple[int, int, object]]] = []

    def __enter__(self) -> "Api":
        self._scopes.append([])
        return self

    def __exit__(self, *_: object) -> None:
        for release, handle, _borrowed in reversed(self._scopes.pop()):
            self._invoke(release, handle, result=None)

    def _invoke(self, slot: int, *arguments: object, result: type | None = c_void_p) -> int:
        name, function = _NAMES[slot], entry(self._table, slot)
        if not function:
            raise Failure("null-slot", f"OrtApi.{name}", f"{name} (slot {slot}) is NULL", slot)
        return invoke(name, function, *arguments, result=result)

    def call(self, slot: int, *arguments: object) -> None:
        """Call a function that returns a status."""
        self.check(_NAMES[slot], self._invoke(slot, *arguments))

    def check(self, function: str, status: int) -> None:
        if status:
            code = self._invoke(slots.SLOT_GET_ERROR_CODE, status, result=c_int)
            message = text_at(self._invoke(slots.SLOT_GET_ERROR_MESSAGE, status))
            self._invoke(slots.SLOT_RELEASE_STATUS, status, result=None)
            raise Refusal(function, code, message.strip())

    def number(self, kind: type[c_int | c_size_t], slot: int, *arguments: object) -> int:
        """Call a function whose last parameter receives an integer."""
        answer = kind()
        self.call(slot, *arguments, byref(answer))
        return answer.value

    def pointer(self, slot: int, *arguments: object) -> int:
        """Call a function whose last parameter receives a pointer."""
        answer = c_void_p()
        self.call(slot, *arguments, byref(answer))
        if not answer.value:
            name = _NAMES[slot]
            raise Failure(
                "wrong-result", f"OrtApi.{name}", f"{name} succeeded, but gave NULL", "NULL"
            )
        return answer.value

    def create(self, slot: int, *arguments: object, release: int) -> int:
        handle = self.pointer(slot, *arguments)
        # A tensor goes on using the buffer among its arguments.
        self._scopes[-1].append((release, handle, arguments))
        return handle
