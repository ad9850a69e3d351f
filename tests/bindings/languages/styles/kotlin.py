"""Bindings in Kotlin, in each common style."""

FILE = "Ort.kt"
FOREIGN = """
val linker = Linker.nativeLinker()
fun open(symbols: SymbolLookup): MemorySegment {
    val entry = symbols.find("OrtGetApiBase").orElseThrow { IllegalStateException() }
    val base =
        linker.downcallHandle(entry, FunctionDescriptor.of(ADDRESS)).invoke() as MemorySegment
    val get = base.reinterpret(16).get(ADDRESS, 0L)
        .let { linker.downcallHandle(it, FunctionDescriptor.of(ADDRESS, C_INT)) }
    return (get.invokeWithArguments(«version:17|999») as MemorySegment).reinterpret(4096)
}
"""
JNA = """
fun open(): Pointer {
    val entry = NativeLibrary.getInstance("onnxruntime").getFunction("OrtGetApiBase")
    val base = entry.invokePointer(emptyArray()) ?: error("no table")
    return Function.getFunction(base.getPointer(0)).invokePointer(arrayOf<Any>(«version:17|999»))!!
}
"""
FOREIGN_STYLES = {
    "lazy": """
class Ort(private val api: MemorySegment) {
    val createEnv by lazy { bind(3, ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS) }
    val releaseEnv: MethodHandle get() = bindVoid(«slot:92|93», ADDRESS)
    private fun bind(n: Int, result: MemoryLayout, vararg given: MemoryLayout) =
        linker.downcallHandle(api.entry(n), FunctionDescriptor.of(result, *given))
    private fun bindVoid(n: Int, vararg given: MemoryLayout) =
        linker.downcallHandle(api.entry(n), FunctionDescriptor.ofVoid(*given))
    companion object { fun load() = Ort(open(lookup)) }
}
fun MemorySegment.entry(n: Int) = get(ADDRESS, n.toLong() * Long.SIZE_BYTES)
""",
    "enum": """
enum class Entry(val slot: Int, val type: FunctionDescriptor) {
    CreateEnv(3, FunctionDescriptor.of(ADDRESS, «parameter:JAVA_INT, |»ADDRESS, ADDRESS)),
    ReleaseEnv(slot = «slot:92|93», type = FunctionDescriptor.ofVoid(ADDRESS));
    fun bind() = linker.downcallHandle(open(lookup).getAtIndex(ADDRESS, slot.toLong()), type)
}
val handles = Entry.entries.map { it.bind() }
""",
}
JNA_STYLES = {
    "structure": """
fun interface Start : Callback { fun invoke(«parameter:level: Int, |»id: String, out: Pointer?): Pointer? }
interface Stop : Callback { fun invoke(env: Pointer?) }
class OrtApi(at: Pointer) : Structure(at) {
    @JvmField var CreateStatus: Pointer? = null
    «field:@JvmField var GetErrorCode: Pointer? = null|»
    @JvmField var GetErrorMessage: Pointer? = null
    @JvmField var CreateEnv: Start? = null
    @JvmField var unused = arrayOfNulls<Pointer>(«slot:88|89»)
    @JvmField var ReleaseEnv: Stop? = null
    override fun getFieldOrder() = listOf("CreateStatus",
        «field:"GetErrorCode",|»
        "GetErrorMessage", "CreateEnv", "unused", "ReleaseEnv")
}
fun close(env: Pointer) = OrtApi(open()).apply { read() }.ReleaseEnv!!.invoke(env)
""",
    "functions": """
object Ort {
    private val slots = mapOf("CreateEnv" to 3, "ReleaseEnv" to «slot:92|93»)
    private val table = open().getPointerArray(0, 200)
    private fun call(name: String, vararg given: Any?) =
        Function.getFunction(table[slots.getValue(name)]).invoke(Pointer::class.java, given)
    fun use(«parameter:level: Int, |»out: PointerByReference) {
        call("CreateEnv", «parameter:level, |»"id", out)
        call("ReleaseEnv", out.value)
    }
}
""",
}
NATIVE = """
typealias Get = CFunction<(UInt) -> COpaquePointer?>
typealias Start = CFunction<(«parameter:level: Int, |»CPointer<ByteVar>?, COpaquePointer?) -> COpaquePointer?>
fun load() {
    val base = OrtGetApiBase()!!.reinterpret<COpaquePointerVar>()
    val api = base[0]!!.reinterpret<Get>()(«version:17|999»u)!!.reinterpret<COpaquePointerVar>()
    val createEnv = api[3]!!.reinterpret<Start>()
    val releaseEnv = api[«slot:92|93»]!!.reinterpret<CFunction<(COpaquePointer?) -> Unit>>()
}
"""
STYLES = {
    **{style: FOREIGN + body for style, body in FOREIGN_STYLES.items()},
    **{style: JNA + body for style, body in JNA_STYLES.items()},
    "native": NATIVE,
}
ENUMS = {
    "arguments": "enum class LoggingLevel(val value: Int) { VERBOSE(0), INFO(1), WARNING(«warning:2|3») }\n",
    "constants": "object Levels { const val ORT_LOGGING_LEVEL_WARNING = «warning:2|3» }\n",
}
