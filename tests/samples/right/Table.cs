using System;
using System.Runtime.InteropServices;

public enum OrtAllocatorType
{
    Invalid = -1,
    Device,
    Arena,
}

[StructLayout(LayoutKind.Sequential)]
#if NETSTANDARD2_0
public class OrtApi
#else
public unsafe struct OrtApi
#endif
{
    public IntPtr CreateStatus;
    public delegate* unmanaged<IntPtr, int> GetErrorCode;
    public IntPtr GetErrorMessage;
    public IntPtr CreateEnv;
    private IntPtr _4, _5, _6;
    public IntPtr CreateSession;
}

[StructLayout(LayoutKind.Explicit)]
public struct Releases
{
    [FieldOffset(92 * 8)] public IntPtr ReleaseEnv;
    [FieldOffset(744)] public IntPtr ReleaseStatus;
}

static class Native
{
    const uint ApiVersion = 17;
    const int IdxRun = 9;

    delegate IntPtr DOpen(int level, byte[] /* const char* */ id, out IntPtr env);
    delegate IntPtr CreateSessionFn(IntPtr env, [MarshalAs(UnmanagedType.LPWStr)] string path, IntPtr options, out IntPtr session);
    delegate void Release(IntPtr handle);

    static void Load(OrtApi api, IntPtr table)
    {
        var open = Marshal.GetDelegateForFunctionPointer<DOpen>(api.CreateEnv);
        var releaseSession = Slot<Release>(table, 95);
        var releaseValue = Slot<Release>(table, 96);
    }
}
