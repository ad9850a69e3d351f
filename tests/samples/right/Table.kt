import com.sun.jna.*

const val ORT_API_VERSION: Int = 17

object Slots {
    const val RELEASE_ENV = 92
    const val RELEASE_STATUS: Int = 0x5D
}

val moreSlots = mapOf(
    "ReleaseSession" to 95,
    "ReleaseValue" to 96,
)

enum class GraphOptimizationLevel(val value: Int) {
    DISABLE_ALL(0),
    ENABLE_ALL(99),
}

interface MakeEnv : StdCallCallback {
    fun invoke(level: Int, id: String, out: PointerByReference): Pointer?
}

@Structure.FieldOrder("CreateStatus", "GetErrorCode", "GetErrorMessage", "CreateEnv")
class OrtApi : Structure() {
    @JvmField var CreateStatus: Pointer? = null
    @JvmField var GetErrorCode: Pointer? = null
    @JvmField var GetErrorMessage: Pointer? = null
    @JvmField var CreateEnv: MakeEnv? = null
}

class Handles {
    val createSessionOptions by lazy { slot(10, FunctionDescriptor.of(ADDRESS, ADDRESS)) }
    val createRunOptions = slot(39, FunctionDescriptor.of(ADDRESS, ADDRESS))
}
