"""Usage: add.py LIBRARY right|planted|collected|numpy|numpy-collected|numpy-temporary."""

import sys
from ctypes import CDLL, CFUNCTYPE, POINTER, byref, c_char_p, c_float, c_int64, c_void_p, cast

SLOTS = {
    "CreateEnv": 3,
    "CreateSession": 7,
    "Run": 9,
    "CreateSessionOptions": 10,
    "CreateTensorWithDataAsOrtValue": 49,
    "IsTensor": 50,
    "GetTensorMutableData": 51,
    "CreateCpuMemoryInfo": 69,
    "ReleaseEnv": 92,
    "ReleaseStatus": 93,
    "ReleaseMemoryInfo": 94,
    "ReleaseSession": 95,
    "ReleaseValue": 96,
    "ReleaseSessionOptions": 100,
}

library = CDLL(sys.argv[1])
library.OrtGetApiBase.restype = POINTER(c_void_p)
api = CFUNCTYPE(POINTER(c_void_p), c_int64)(library.OrtGetApiBase()[0])(14)


def call(name, *arguments):
    return CFUNCTYPE(c_void_p, *[c_void_p] * len(arguments))(api[SLOTS[name]])(*arguments)


def make(name, *arguments):
    result = c_void_p()
    assert not call(name, *arguments, byref(result))
    return result.value


def tensor(data):
    return make("CreateTensorWithDataAsOrtValue", cpu, data, 12, (c_int64 * 1)(3), 1, 1)


a, b = (c_float * 3)(1, 2, 3), (c_float * 3)(6, 5, 4)
env, options = make("CreateEnv", 4, b"add"), make("CreateSessionOptions")
path = "add.onnx" if sys.platform == "win32" else b"add.onnx"
session, cpu = make("CreateSession", env, path, options), make("CreateCpuMemoryInfo", 0, 0)
if sys.argv[2].startswith("numpy"):
    import numpy

    # The second array gets the block that the first one left in NumPy's pool.
    numpy.array(b)
    array = numpy.array(b)
    b = (array.copy() if sys.argv[2] == "numpy-temporary" else array).ctypes.data
inputs = (c_void_p * 2)(tensor(a), tensor(b))
if sys.argv[2].endswith("collected"):
    b = array = None
total = make("Run", session, None, (c_char_p * 2)(b"a", b"b"), inputs, 2, (c_char_p * 1)(b"sum"), 1)
print(f"{sum(cast(make('GetTensorMutableData', total), POINTER(c_float))[:3]):g}")

if sys.argv[2] == "planted":
    kept, gone = tensor(a), tensor(b)
    call("ReleaseSession", kept)
    call("ReleaseValue", kept)
    call("ReleaseValue", gone)
    call("ReleaseStatus", call("IsTensor", gone, byref(c_int64())))
    call("ReleaseValue", gone)
    tensor(a)

for value in (*inputs, total):
    call("ReleaseValue", value)
call("ReleaseMemoryInfo", cpu)
call("ReleaseSession", session)
call("ReleaseSessionOptions", options)
call("ReleaseEnv", env)
