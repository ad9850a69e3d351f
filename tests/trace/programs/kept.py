"""Usage: kept.py LIBRARY SCENARIO. Each scenario is right unless FAULT is set.

It runs in a folder that has the models, and `raw.py` from `ortgate generate --typed`.
"""

import os
import sys
import threading
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_float, c_int, c_int64, c_size_t, c_void_p, sizeof
from pathlib import Path

import raw

FAULT = "FAULT" in os.environ
FLOAT = raw.ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
Value = POINTER(raw.OrtValue)

api = raw.load(sys.argv[1])
compiler, editor = raw.CompileApi(api), raw.ModelEditorApi(api)
at_end = ExitStack()
numbers, shape = (c_float * 3)(1, 2, 3), (c_int64 * 1)(3)
input_names, output_names = (c_char_p * 2)(b"a", b"b"), (c_char_p * 1)(b"sum")


def require(status):
    if status:
        sys.exit(f"a call failed: {api.GetErrorMessage(status)}")


def make(function, *arguments, release=None):
    """The result in the function's last parameter, to be released at the end if so asked."""
    result = function.argtypes[-1]._type_()
    require(function(*arguments, byref(result)))
    if release:
        at_end.callback(release, result)
    return result


def release_early_if_faulty(release, handle):
    if FAULT:
        release(handle)
    else:
        at_end.callback(release, handle)


def tensor(numbers=numbers):
    data = (numbers, sizeof(numbers), shape, 1, FLOAT)
    return make(api.CreateTensorWithDataAsOrtValue, cpu, *data, release=api.ReleaseValue)


def add_session():
    return make(api.CreateSession, env, b"add.onnx", options, release=api.ReleaseSession)


def run(session, run_options=None, input_count=2):
    inputs, total = (Value * 2)(tensor(), tensor()), Value()
    arguments = (input_names, inputs, input_count, output_names, 1, byref(total))
    status = api.Run(session, run_options, *arguments)
    at_end.callback(api.ReleaseValue, total)
    api.ReleaseStatus(status)
    print("failed" if status else "ran")


def adapter():
    weights = make(api.CreateLoraAdapter, b"b.onnx_adapter", None)
    run_options = make(api.CreateRunOptions, release=api.ReleaseRunOptions)
    require(api.RunOptionsAddActiveLoraAdapter(run_options, weights))
    release_early_if_faulty(api.ReleaseLoraAdapter, weights)
    run(add_session(), run_options, input_count=1)


def session_from_bytes(model, *keys):
    for key in keys:
        require(api.AddSessionConfigEntry(options, b"session.use_ort_model_bytes_" + key, b"1"))
    arguments = (env, model, len(model), options)
    return make(api.CreateSessionFromArray, *arguments, release=api.ReleaseSession)


def in_place_bytes():
    model = Path("add.ort").read_bytes()
    session = session_from_bytes(model, b"directly", b"for_initializers")
    if FAULT:
        del model
    run(session)


def copied_weights():
    run(session_from_bytes(Path("add.ort").read_bytes(), b"directly"))


def other_format():
    run(session_from_bytes(Path("add.onnx").read_bytes(), b"directly", b"for_initializers"))


def new_compilation():
    create = compiler.CreateModelCompilationOptionsFromSessionOptions
    return make(create, env, options, release=compiler.ReleaseModelCompilationOptions)


def compile_model(compilation):
    allocator = make(api.GetAllocatorWithDefaultOptions)
    compiled, size = c_void_p(), c_size_t()
    output = (allocator, byref(compiled), byref(size))
    require(compiler.ModelCompilationOptions_SetOutputModelBuffer(compilation, *output))
    api.ReleaseStatus(compiler.CompileModel(env, compilation))
    if compiled:
        require(api.AllocatorFree(allocator, compiled))
    print("ran" if compiled else "failed")


def compiled_bytes():
    compilation, model = new_compilation(), Path("add.onnx").read_bytes()
    set_input = compiler.ModelCompilationOptions_SetInputModelFromBuffer
    require(set_input(compilation, model, len(model)))
    if FAULT:
        del model
    compile_model(compilation)


def replaced_input():
    compilation, model = new_compilation(), Path("add.onnx").read_bytes()
    set_input = compiler.ModelCompilationOptions_SetInputModelFromBuffer
    require(set_input(compilation, model, len(model)))
    require(compiler.ModelCompilationOptions_SetInputModelPath(compilation, b"add.onnx"))
    del model
    compile_model(compilation)


def value_infos(name):
    info = make(api.CreateTensorTypeAndShapeInfo, release=api.ReleaseTensorTypeAndShapeInfo)
    require(api.SetTensorElementType(info, FLOAT))
    require(api.SetDimensions(info, shape, 1))
    type_info = make(editor.CreateTensorTypeInfo, info, release=api.ReleaseTypeInfo)
    return byref(make(editor.CreateValueInfo, name, type_info))


def negating_model():
    graph = make(editor.CreateGraph)
    require(editor.SetGraphInputs(graph, value_infos(b"a"), 1))
    require(editor.SetGraphOutputs(graph, value_infos(b"sum"), 1))
    node = make(editor.CreateNode, b"Neg", b"", b"neg", input_names, 1, output_names, 1, None, 0)
    require(editor.AddNodeToGraph(graph, node))
    opsets = (c_int * 1)(13)
    model = make(editor.CreateModel, (c_char_p * 1)(b""), opsets, 1)
    require(editor.AddGraphToModel(model, graph))
    return model


def compiled_model():
    compilation, model = new_compilation(), negating_model()
    require(compiler.ModelCompilationOptions_SetInputModel(compilation, model))
    release_early_if_faulty(api.ReleaseModel, model)
    compile_model(compilation)


def async_run(ends_early="handle"):
    """The pool's one worker waits in the first run's callback, so the second cannot finish."""
    require(api.SetIntraOpNumThreads(options, 2))
    session, run_options = add_session(), make(api.CreateRunOptions)
    inputs, totals = (Value * 2)(tensor(), tensor()), [Value(), Value()]
    called, may_return = threading.Semaphore(0), threading.Event()

    @raw.RunAsyncCallbackFn
    def finished(user_data, outputs, count, status):
        called.release()
        may_return.wait()

    arguments = (input_names, inputs, 2, output_names, 1)
    require(api.RunAsync(session, None, *arguments, byref(totals[0]), finished, None))
    called.acquire()
    data = (c_float * 64)()
    own_inputs = (Value * 2)(inputs[0], tensor(data))
    arguments = (input_names, own_inputs, 2, output_names, 1)
    require(api.RunAsync(session, run_options, *arguments, byref(totals[1]), finished, None))
    if ends_early == "handle":
        release_early_if_faulty(api.ReleaseRunOptions, run_options)
    else:
        at_end.callback(api.ReleaseRunOptions, run_options)
        if FAULT:
            del data
    may_return.set()
    called.acquire()
    print("ran" if all(totals) else "failed")
    for total in totals:
        api.ReleaseValue(total)
    at_end.close()  # This joins the worker, which may still be in `finished`.


def async_buffer():
    async_run(ends_early="buffer")


with at_end:
    env = make(api.CreateEnv, raw.ORT_LOGGING_LEVEL_FATAL, b"kept", release=api.ReleaseEnv)
    options = make(api.CreateSessionOptions, release=api.ReleaseSessionOptions)
    cpu = make(api.CreateCpuMemoryInfo, 0, 0, release=api.ReleaseMemoryInfo)
    require(api.SetIntraOpNumThreads(options, 1))
    globals()[sys.argv[2]]()
