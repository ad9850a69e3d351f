import cffi

ffi = cffi.FFI()
ffi.cdef("""
    #define ORT_API_VERSION 17
    typedef enum {
        ORT_SEQUENTIAL = 0,
        ORT_PARALLEL
    } ExecutionMode;
    typedef struct {
        void* CreateStatus;
        int (__stdcall *GetErrorCode)(const void* status);
        const char* (__stdcall *GetErrorMessage)(const void* status);
    } OrtApi;
""")
