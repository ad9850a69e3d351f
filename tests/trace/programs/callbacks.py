"""Usage: callbacks.py LIBRARY kept|collected. The library is given a logger that it never calls."""

import gc
import sys
from ctypes import CDLL, CFUNCTYPE, POINTER, byref, c_int64, c_void_p

library = CDLL(sys.argv[1])
library.OrtGetApiBase.restype = POINTER(c_void_p)
api = CFUNCTYPE(POINTER(c_void_p), c_int64)(library.OrtGetApiBase()[0])(14)
CREATE_ENV_WITH_CUSTOM_LOGGER, CREATE_SESSION, CREATE_SESSION_OPTIONS = 4, 7, 10
RELEASE_ENV, RELEASE_SESSION, RELEASE_SESSION_OPTIONS = 92, 95, 100


def call(slot, *arguments):
    return CFUNCTYPE(c_void_p, *[c_void_p] * len(arguments))(api[slot])(*arguments)


env, options, session = c_void_p(), c_void_p(), c_void_p()
logger = CFUNCTYPE(None)(lambda: None)
call(CREATE_ENV_WITH_CUSTOM_LOGGER, logger, None, 4, b"callbacks", byref(env))
if sys.argv[2] == "collected":
    del logger
    gc.collect()
call(CREATE_SESSION_OPTIONS, byref(options))
call(CREATE_SESSION, env, b"add.onnx", options, byref(session))
call(RELEASE_SESSION, session)
call(RELEASE_SESSION_OPTIONS, options)
call(RELEASE_ENV, env)
