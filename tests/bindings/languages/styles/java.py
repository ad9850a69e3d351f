"""Bindings in Java, in each common style."""

FILE = "Ort.java"
FOREIGN = """
class Loader {
    static final Linker LINKER = Linker.nativeLinker();
    static MemorySegment open(SymbolLookup symbols) throws Throwable {
        var entry = symbols.find("OrtGetApiBase")
            .map(at -> LINKER.downcallHandle(at, FunctionDescriptor.of(ADDRESS))).orElseThrow();
        var base = ((MemorySegment) entry.invokeExact()).reinterpret(16);
        var get =
            LINKER.downcallHandle(base.get(ADDRESS, 0), FunctionDescriptor.of(ADDRESS, C_INT));
        return ((MemorySegment) get.invokeExact(«version:17|999»)).reinterpret(4096);
    }
}
"""
JNA = """
interface Runtime extends Library { Pointer OrtGetApiBase(); }
class Loader {
    static Pointer open() {
        Pointer base = Native.load("onnxruntime", Runtime.class).OrtGetApiBase();
        return Function.getFunction(base.getPointer(0)).invokePointer(new Object[] {«version:17|999»});
    }
}
"""
FOREIGN_STYLES = {
    "helper": """
class Ort {
    final MemorySegment api = Loader.open(null);
    final MethodHandle createEnv =
        bind(3, FunctionDescriptor.of(ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS));
    final MethodHandle releaseEnv = bind(«slot:92|93», FunctionDescriptor.ofVoid(ADDRESS));
    MethodHandle bind(int n, FunctionDescriptor type) {
        return Loader.LINKER.downcallHandle(api.getAtIndex(ADDRESS, n), type, critical(true));
    }
}
""",
    "slices and unbound handles": """
class Ort {
    static MemorySegment at(long n) {
        return Loader.open(null).asSlice(n * ADDRESS.byteSize(), 8).get(ADDRESS, 0);
    }
    static final MethodHandle CREATE_ENV = Loader.LINKER
        .downcallHandle(FunctionDescriptor.of(ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS)).bindTo(at(3));
    static final MethodHandle FREE =
        Loader.LINKER.downcallHandle(FunctionDescriptor.ofVoid(ADDRESS));
    void close(MemorySegment env) throws Throwable {
        var releaseEnv = at(«slot:92|93»);
        FREE.invokeExact(releaseEnv, env);
    }
}
""",
    "enum": """
enum Entry {
    CREATE_ENV(3, FunctionDescriptor.of(ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS)),
    RELEASE_ENV(«slot:92|93», FunctionDescriptor.ofVoid(ADDRESS));
    final int slot;
    final FunctionDescriptor type;
    Entry(int slot, FunctionDescriptor type) { this.slot = slot; this.type = type; }
}
class Ort {
    void load() {
        MemorySegment api = Loader.open(null);
        for (Entry each : Entry.values()) {
            keep(Loader.LINKER.downcallHandle(api.getAtIndex(ADDRESS, each.slot), each.type));
        }
    }
}
""",
    "layout": """
class Ort {
    static MemoryLayout function(String name) { return ADDRESS.withName(name); }
    static final StructLayout API = MemoryLayout.structLayout(
        ADDRESS.withName("CreateStatus"),
        «field:ADDRESS.withName("GetErrorCode"),|»
        function("GetErrorMessage"),
        function("CreateEnv"),
        MemoryLayout.paddingLayout(«slot:88|89» * 8),
        ADDRESS.withName("ReleaseEnv")
    ).withName("OrtApi");
    MethodHandle bind(String name, FunctionDescriptor type) {
        long offset = API.byteOffset(PathElement.groupElement(name));
        return Loader.LINKER.downcallHandle(Loader.open(null).get(ADDRESS, offset), type);
    }
    final MethodHandle start =
        bind("CreateEnv", FunctionDescriptor.of(ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS));
    final MethodHandle stop = bind("ReleaseEnv", FunctionDescriptor.ofVoid(ADDRESS));
}
""",
}
JNA_STYLES = {
    "structure": """
interface Start extends Callback { Pointer invoke(«parameter:int level, |»String id, PointerByReference out); }
interface Stop extends Callback { void invoke(Pointer env); }
@Structure.FieldOrder({"CreateStatus",
    «field:"GetErrorCode",|»
    "GetErrorMessage", "CreateEnv", "unused", "ReleaseEnv"})
class OrtApi extends Structure {
    public Stop ReleaseEnv;
    public Pointer CreateStatus, GetErrorMessage;
    «field:public Pointer GetErrorCode;|»
    public Start CreateEnv;
    public Pointer[] unused = new Pointer[«slot:88|89»];
    OrtApi(Pointer at) { super(at); read(); }
    static void close(Pointer env) { new OrtApi(Loader.open()).ReleaseEnv.invoke(env); }
}
""",
    "functions": """
class Ort {
    static final int CREATE_ENV = 3, RELEASE_ENV = «slot:92|93»;
    Pointer call(int n, Object... arguments) {
        Pointer entry = Loader.open().getPointer((long) n * Native.POINTER_SIZE);
        return (Pointer) Function.getFunction(entry, Function.ALT_CONVENTION)
            .invoke(Pointer.class, arguments);
    }
    void use(«parameter:int level, |»PointerByReference out) {
        call(CREATE_ENV, «parameter:level, |»"id", out);
        call(RELEASE_ENV, out.getValue());
    }
}
""",
}
LWJGL = """
class Ort {
    final long createEnv, releaseEnv;
    Ort(SharedLibrary library) {
        long base = JNI.invokeP(library.getFunctionAddress("OrtGetApiBase"));
        long api = JNI.callP(«version:17|999», memGetAddress(base));
        createEnv = memGetAddress(api + 3 * Pointer.POINTER_SIZE);
        releaseEnv = memGetAddress(api + «slot:92|93» * Pointer.POINTER_SIZE);
    }
    void use(«parameter:int level, |»long id, long out) {
        JNI.callPPP(«parameter:level, |»id, out, createEnv);
        JNI.callPV(memGetAddress(out), releaseEnv);
    }
}
"""
STYLES = {
    **{style: FOREIGN + body for style, body in FOREIGN_STYLES.items()},
    **{style: JNA + body for style, body in JNA_STYLES.items()},
    "lwjgl": LWJGL,
}
ENUMS = {
    "arguments": """enum LoggingLevel {
        VERBOSE("v", 0), INFO("i", 1), WARNING("w", «warning:2|3»);
        LoggingLevel(String letter, int value) {}
    }""",
    "sizes first": """enum TensorElementType {
        FLOAT(4, 1), UINT8(1, «uint8:2|3»), INT64(8, 7);
        TensorElementType(int byteSize, int n) {}
    }""",
    "jextract": "class ort_h { static int ORT_LOGGING_LEVEL_WARNING() { return (int) «warning:2|3»L; } }",
}
