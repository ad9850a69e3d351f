"""Go bindings, in each common style."""

import re

import pytest

NAME = "ort.go"
START = """
package ort

func open(library uintptr) uintptr {
    symbol, err := purego.Dlsym(library, "OrtGetApiBase")
    if err != nil {
        return 0
    }
    base, _, _ := purego.SyscallN(symbol)
    api, _, _ := purego.SyscallN(*(*uintptr)(unsafe.Pointer(base)), 17)
    return api
}
"""
BODIES = {
    "mirror": """
type OrtApi struct {
    _               structs.HostLayout
    CreateStatus    uintptr
    GetErrorCode    uintptr
    GetErrorMessage uintptr
    CreateEnv       uintptr
    _               [88]uintptr
    ReleaseEnv      uintptr
}
var (
    start func(level int32, id string, out *uintptr) uintptr
    stop  func(uintptr)
)
func load() {
    api := (*OrtApi)(unsafe.Pointer(open(0)))
    purego.RegisterFunc(&start, api.CreateEnv)
    purego.RegisterFunc(&stop, api.ReleaseEnv)
}
""",
    "registering helper": """
type functions struct {
    createEnv  func(level int32, id *byte, out *uintptr) uintptr
    releaseEnv func(env uintptr)
}
func load() (f functions) {
    table := unsafe.Slice((*uintptr)(unsafe.Pointer(open(0))), 200)
    bind := func(target any, slot int) { purego.RegisterFunc(target, table[slot]) }
    bind(&f.createEnv, 3)
    bind(&f.releaseEnv, 92)
    return
}
""",
    "rows": """
var createEnv func(level int32, id *byte, out *uintptr) uintptr
var releaseEnv func(env uintptr)
func load() {
    table := (*[200]uintptr)(unsafe.Pointer(open(0)))
    for _, row := range []struct {
        target any
        slot   int
    }{{&createEnv, 3}, {&releaseEnv, 92}} {
        purego.RegisterFunc(row.target, table[row.slot])
    }
}
""",
    "generic helper": """
func bind[F any](api unsafe.Pointer, slot int) F {
    var function F
    purego.RegisterFunc(&function, *(*uintptr)(unsafe.Add(api, slot*bits.UintSize/8)))
    return function
}
func load() {
    api := unsafe.Pointer(open(0))
    createEnv := bind[func(level int32, id *byte, out *uintptr) uintptr](api, 3)
    releaseEnv := bind[func(uintptr)](api, 92)
}
""",
    "variadic method": """
type slot int
const (
    slotCreateEnv  slot = 3
    slotReleaseEnv slot = 92
)
type Runtime struct{ api uintptr }
func New() (*Runtime, error) { return &Runtime{api: open(0)}, nil }
func (r *Runtime) call(n slot, arguments ...uintptr) uintptr {
    entry := *(*uintptr)(unsafe.Pointer(r.api + uintptr(n)*unsafe.Sizeof(uintptr(0))))
    status, _, _ := syscall.SyscallN(entry, arguments...)
    return status
}
func (r *Runtime) Use(id, env uintptr) {
    const level = 2
    r.call(slotCreateEnv, level, id, uintptr(unsafe.Pointer(&env)))
    defer r.call(slotReleaseEnv, env)
}
""",
}
STYLES = {style: START + body for style, body in BODIES.items()}
STYLES["windows"] = """
package ort

const word = 4 << (^uintptr(0) >> 63)
const (
    offsetCreateEnv  = 3 * word
    offsetReleaseEnv = 92 * word
)
var start = syscall.NewLazyDLL("onnxruntime.dll").NewProc("OrtGetApiBase")

func use(id, env uintptr) {
    base, _, _ := start.Call()
    api, _, _ := syscall.Syscall(*(*uintptr)(unsafe.Pointer(base)), 1, 17, 0, 0)
    const level = 2
    syscall.SyscallN(*(*uintptr)(unsafe.Pointer(api + offsetCreateEnv)), level, id, env)
    syscall.Syscall6(*(*uintptr)(unsafe.Pointer(api + offsetReleaseEnv)), 1, env, 0, 0, 0, 0, 0)
}
"""
STYLES["cgo"] = (
    """
package ort

// #cgo LDFLAGS: -ldl
// typedef void *(*make_fn)(int level, const char *id, void **out);
// enum { level = 2 };
// static void *make(void *f, const char *id, void **out) { return ((make_fn)f)(level, id, out); }
// static void drop(void *f, void *env) { ((void (*)(void *))f)(env); }
import "C"
"""
    + START.replace("package ort", "")
    + """
const slotCreateEnv, slotReleaseEnv = 3, 92

func use(id *C.char, env unsafe.Pointer) {
    table := (*[200]unsafe.Pointer)(unsafe.Pointer(open(0)))
    C.make(table[slotCreateEnv], id, &env)
    C.drop(table[slotReleaseEnv], env)
}
"""
)
ENUMS = {
    "iota": "type LoggingLevel int\nconst (\nLoggingLevelWarning LoggingLevel = iota + 2\n"
    "LoggingLevelError\nLoggingLevelFatal\n)",
    "typed": "type LoggingLevel int\nconst (\nLoggingLevelVerbose LoggingLevel = 0\n"
    "LoggingLevelInfo LoggingLevel = 1\nLoggingLevelWarning LoggingLevel = 2\n)",
}


@pytest.mark.parametrize("style", STYLES)
def test_a_right_binding_is_checked_in_full(verify, style):
    outcome = verify(STYLES[style], name=NAME)
    assert (outcome.code, outcome.brief()) == (0, [])
    checked = outcome.json["checked"]
    assert checked["slots"] >= 2
    assert checked["signatures"] >= 2
    assert checked["unchecked"] == 0
    assert [each["api_version"] for each in outcome.json["bindings"]] == [17]


@pytest.mark.parametrize("style", STYLES)
def test_a_wrong_slot_is_found(verify, style):
    outcome = verify(STYLES[style].replace("92", "93").replace("88", "89"), name=NAME)
    assert outcome.brief("error") == [("wrong-slot", "OrtApi.ReleaseEnv")]


@pytest.mark.parametrize("style", STYLES)
def test_a_dropped_parameter_is_found(verify, style):
    outcome = verify(re.sub(r"(int )?level( int32)?, ", "", STYLES[style]), name=NAME)
    assert [subject for _, subject in outcome.brief("error")] == ["OrtApi.CreateEnv"]


def test_a_dropped_field_is_found(verify):
    outcome = verify(re.sub(r".*GetErrorCode.*\n", "", STYLES["mirror"]), name=NAME)
    assert ("missing-member", "OrtApi.GetErrorCode") in outcome.brief("error")


@pytest.mark.parametrize("kind", ENUMS)
def test_a_wrong_enum_is_found(verify, kind):
    right = STYLES["mirror"] + ENUMS[kind]
    assert verify(right, name=NAME).brief() == []
    outcome = verify(STYLES["mirror"] + ENUMS[kind].replace("2", "3"), name=NAME)
    assert {rule for rule, _ in outcome.brief("error")} == {"wrong-enum"}
