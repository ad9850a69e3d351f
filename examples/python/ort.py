"""A small ctypes binding, for the README and docs/guides/gate.md. One slot is wrong."""

from ctypes import CDLL, CFUNCTYPE, POINTER, byref, c_char_p, c_int, c_uint32, c_void_p

ORT_API_VERSION = 17
ORT_LOGGING_LEVEL_WARNING = 2

SLOT_CREATE_ENV = 3
SLOT_CREATE_SESSION = 7
SLOT_RELEASE_ENV = 93
SLOT_RELEASE_SESSION = 95

Handle = c_void_p
CreateEnv = CFUNCTYPE(Handle, c_int, c_char_p, POINTER(Handle))
CreateSession = CFUNCTYPE(Handle, Handle, c_char_p, Handle, POINTER(Handle))
Release = CFUNCTYPE(None, Handle)


class Runtime:
    def __init__(self, path: str) -> None:
        library = CDLL(path)
        library.OrtGetApiBase.restype = POINTER(c_void_p)
        get_api = CFUNCTYPE(POINTER(c_void_p), c_uint32)(library.OrtGetApiBase()[0])
        api = get_api(ORT_API_VERSION)
        self.create_env = CreateEnv(api[SLOT_CREATE_ENV])
        self.create_session = CreateSession(api[SLOT_CREATE_SESSION])
        self.release_env = Release(api[SLOT_RELEASE_ENV])
        self.release_session = Release(api[SLOT_RELEASE_SESSION])

    def can_load(self, model: str) -> bool:
        env, session = Handle(), Handle()
        self.create_env(ORT_LOGGING_LEVEL_WARNING, b"example", byref(env))
        failure = self.create_session(env, model.encode(), None, byref(session))
        self.release_session(session)
        self.release_env(env)
        return not failure
