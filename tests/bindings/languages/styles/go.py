"""Bindings in Go, in each common style."""

FILE = "ort.go"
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
    «field:GetErrorCode    uintptr|»
    GetErrorMessage uintptr
    CreateEnv       uintptr
    _               [«slot:88|89»]uintptr
    ReleaseEnv      uintptr
}
var (
    start func(«parameter:level int32, |»id string, out *uintptr) uintptr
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
    createEnv  func(«parameter:level int32, |»id *byte, out *uintptr) uintptr
    releaseEnv func(env uintptr)
}
func load() (f functions) {
    table := unsafe.Slice((*uintptr)(unsafe.Pointer(open(0))), 200)
    bind := func(target any, slot int) { purego.RegisterFunc(target, table[slot]) }
    bind(&f.createEnv, 3)
    bind(&f.releaseEnv, «slot:92|93»)
    return
}
""",
    "rows": """
var createEnv func(«parameter:level int32, |»id *byte, out *uintptr) uintptr
var releaseEnv func(env uintptr)
func load() {
    table := (*[200]uintptr)(unsafe.Pointer(open(0)))
    for _, row := range []struct {
        target any
        slot   int
    }{{&createEnv, 3}, {&releaseEnv, «slot:92|93»}} {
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
    createEnv := bind[func(«parameter:level int32, |»id *byte, out *uintptr) uintptr](api, 3)
    releaseEnv := bind[func(uintptr)](api, «slot:92|93»)
}
""",
    "variadic method": """
type slot int
const (
    slotCreateEnv  slot = 3
    slotReleaseEnv slot = «slot:92|93»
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
    r.call(slotCreateEnv, «parameter:level, |»id, uintptr(unsafe.Pointer(&env)))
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
    offsetReleaseEnv = «slot:92|93» * word
)
var start = syscall.NewLazyDLL("onnxruntime.dll").NewProc("OrtGetApiBase")

func use(id, env uintptr) {
    base, _, _ := start.Call()
    api, _, _ := syscall.Syscall(*(*uintptr)(unsafe.Pointer(base)), 1, 17, 0, 0)
    const level = 2
    syscall.SyscallN(*(*uintptr)(unsafe.Pointer(api + offsetCreateEnv)), «parameter:level, |»id, env)
    syscall.Syscall6(*(*uintptr)(unsafe.Pointer(api + offsetReleaseEnv)), 1, env, 0, 0, 0, 0, 0)
}
"""
STYLES["cgo"] = (
    """
package ort

// #cgo LDFLAGS: -ldl
// typedef void *(*make_fn)(«parameter:int level, |»const char *id, void **out);
// enum { level = 2 };
// static void *make(void *f, const char *id, void **out) { return ((make_fn)f)(«parameter:level, |»id, out); }
// static void drop(void *f, void *env) { ((void (*)(void *))f)(env); }
import "C"
"""
    + START.replace("package ort", "")
    + """
const slotCreateEnv, slotReleaseEnv = 3, «slot:92|93»

func use(id *C.char, env unsafe.Pointer) {
    table := (*[200]unsafe.Pointer)(unsafe.Pointer(open(0)))
    C.make(table[slotCreateEnv], id, &env)
    C.drop(table[slotReleaseEnv], env)
}
"""
)
ENUMS = {
    "iota": "type LoggingLevel int\nconst (\nLoggingLevelWarning LoggingLevel = iota + «iota:2|3»\n"
    "LoggingLevelError\nLoggingLevelFatal\n)",
    "typed": "type LoggingLevel int\nconst (\nLoggingLevelVerbose LoggingLevel = 0\n"
    "LoggingLevelInfo LoggingLevel = 1\nLoggingLevelWarning LoggingLevel = «warning:2|3»\n)",
}
