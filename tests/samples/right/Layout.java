import static java.lang.foreign.ValueLayout.*;

import java.lang.foreign.*;

final class Layout {
    static final int ORT_API_VERSION = 17;
    static final long RELEASE_ENV_OFFSET = 92 * Long.BYTES;
    static final long RELEASE_STATUS_OFFSET = 8L * 93;
    static final AddressLayout PTR = ADDRESS;

    static final StructLayout API = MemoryLayout.structLayout(
        PTR.withName("CreateStatus"),
        PTR.withName("GetErrorCode"),
        PTR.withName("GetErrorMessage"),
        PTR.withName("CreateEnv"),
        MemoryLayout.sequenceLayout(2, PTR),
        MemoryLayout.paddingLayout(24),
        PTR.withName("Run")
    ).withName("OrtApi");

    static final FunctionDescriptor CREATE_ENV_DESC = FunctionDescriptor.of(PTR, JAVA_INT, PTR, PTR);

    enum OrtMemType {
        CPU_INPUT(-2),
        DEFAULT(0);

        OrtMemType(int value) {}
    }

    void load() {
        var releaseSession = bind(95, FunctionDescriptor.ofVoid(PTR));
        var free = bind(96, FunctionDescriptor.ofVoid(PTR)); // ReleaseValue
    }
}
