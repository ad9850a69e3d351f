import ctypes
import enum
from ctypes import POINTER, c_char_p, c_int, c_void_p

ORT_API_VERSION = 17
IDX_RELEASE_ENV, IDX_RELEASE_STATUS = 92, 93
SLOTS = {
    "ReleaseSession": 95,
    "ReleaseValue": 96,
}
Handle = c_void_p


class OrtMemType(enum.IntEnum):
    CPU_INPUT = -2
    DEFAULT = 0


class Api(ctypes.Structure):
    _fields_ = (
        ("CreateStatus", c_void_p),
        ("GetErrorCode", c_void_p),
        ("GetErrorMessage", ctypes.WINFUNCTYPE(c_char_p, Handle)),
        ("CreateEnv", ctypes.WINFUNCTYPE(Handle, c_int, c_char_p, POINTER(Handle))),
        ("_pad", c_void_p * 2),
        *[(f"_{slot}", c_void_p) for slot in range(6, 9)],
        ("Run", c_void_p),
    )


class Runtime:
    def __init__(self, table):
        self.table = table
        self.create_session_options = self.bind(10, Handle, POINTER(Handle))
        self.release_run_options = self.bind(97, None, Handle)

    def bind(self, slot, result, *parameters):
        return ctypes.WINFUNCTYPE(result, *parameters)(self.table[slot])
