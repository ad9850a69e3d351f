"""Bindings in C#, in each common style."""

FILE = "Ort.cs"
START = """
using System;
using System.Runtime.InteropServices;
namespace Acme;
delegate IntPtr Make(«parameter:int level, |»[MarshalAs(UnmanagedType.LPUTF8Str)] string id, out IntPtr env);
delegate void Drop(IntPtr env);
static class Native {
    [DllImport("onnxruntime")] static extern IntPtr OrtGetApiBase();
    delegate IntPtr Request(uint version);
    public static IntPtr Open() =>
        Marshal.GetDelegateForFunctionPointer<Request>(Marshal.ReadIntPtr(OrtGetApiBase()))(17);
}
"""
BODIES = {
    "mirror": """
[StructLayout(LayoutKind.Sequential)]
#if NETSTANDARD2_0
class OrtApi
#else
struct OrtApi
#endif
{
    public IntPtr CreateStatus;
    «field:public IntPtr GetErrorCode;|»
    public IntPtr GetErrorMessage { get; }
    public IntPtr CreateEnv;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = «slot:88|89»)] IntPtr[] _unused;
    public Drop ReleaseEnv;
}
class Loader {
    void Load() {
        var api = (OrtApi)Marshal.PtrToStructure(Native.Open(), typeof(OrtApi));
        var a = (Make)Marshal.GetDelegateForFunctionPointer(api.CreateEnv, typeof(Make));
    }
}
""",
    "explicit layout": """
[StructLayout(LayoutKind.Explicit)]
unsafe struct OrtApi {
    [FieldOffset(3 * 8)] public delegate* unmanaged<«parameter:int, |»byte*, out nint, nint> CreateEnv;
    [FieldOffset(«slot:92|93» * 8)] public delegate* unmanaged[Stdcall]<nint, void> ReleaseEnv;
}
""",
    "generic helper": """
enum Slot { CreateEnv = 3, ReleaseEnv = «slot:92|93» }
sealed class Api(IntPtr table) {
    public T Get<T>(Slot slot) where T : Delegate =>
        Marshal.GetDelegateForFunctionPointer<T>(Marshal.ReadIntPtr(table, (int)slot * nint.Size));
    static void Load() {
        Api api = new(Native.Open());
        var a = api.Get<Make>(Slot.CreateEnv);
        var b = api.Get<Drop>(Slot.ReleaseEnv);
    }
}
""",
    "function pointers": """
unsafe class Api {
    static readonly void** Table = (void**)Native.Open();
    static delegate* unmanaged<«parameter:int, |»byte*, nint*, nint> CreateEnv =>
        (delegate* unmanaged<«parameter:int, |»byte*, nint*, nint>)Table[3];
    static void ReleaseEnv(nint env) => ((delegate* unmanaged<nint, void>)Table[«slot:92|93»])(env);
}
""",
    "out parameter": """
static class Api {
    static Make createEnv;
    static Drop releaseEnv;
    static Api() {
        var table = Native.Open();
        void Bind<T>(int slot, out T target) {
            var entry = Marshal.ReadIntPtr(IntPtr.Add(table, slot * IntPtr.Size));
            target = Marshal.GetDelegateForFunctionPointer<T>(entry);
        }
        Bind(3, out createEnv);
        Bind(«slot:92|93», out releaseEnv);
    }
}
""",
    "span": """
unsafe class Api {
    static readonly Lazy<IntPtr> Table = new(() => Native.Open());
    void Load() {
        var entries = new ReadOnlySpan<IntPtr>((void*)Table.Value, 200);
        var createEnv = Marshal.GetDelegateForFunctionPointer<Make>(entries[3]);
        var releaseEnv = Marshal.GetDelegateForFunctionPointer<Drop>(entries[«slot:92|93»]);
    }
}
""",
    "dictionary and extension": """
static class Api {
    static Dictionary<string, int> Slots = new() { ["CreateEnv"] = 3, { "ReleaseEnv", «slot:92|93» } };
    static T Entry<T>(this IntPtr table, string name) =>
        Marshal.GetDelegateForFunctionPointer<T>(Marshal.ReadIntPtr(table + Slots[name] * 8));
    static void Load() {
        var a = Native.Open().Entry<Make>("CreateEnv");
        var b = Native.Open().Entry<Drop>("ReleaseEnv");
    }
}
""",
    "switch": """
enum Member { CreateEnv, ReleaseEnv }
class Api {
    static int Number(Member m) => m switch { Member.CreateEnv => 3, Member.ReleaseEnv => «slot:92|93» };
    static IntPtr Read(Member m) => Marshal.ReadIntPtr(Native.Open(), Number(m) * IntPtr.Size);
    Make a = Marshal.GetDelegateForFunctionPointer<Make>(Read(Member.CreateEnv));
    Drop b = Marshal.GetDelegateForFunctionPointer<Drop>(Read(Member.ReleaseEnv));
}
""",
}
STYLES = {style: START + body for style, body in BODIES.items()}
ENUMS = {
    "enum": "enum OrtLoggingLevel : int { Verbose, [Obsolete] Info, Warning = «warning:2|3» }",
}
