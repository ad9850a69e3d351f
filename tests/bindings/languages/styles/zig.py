"""Bindings in Zig, in each common style."""

import re

FILE = "ort.zig"
START = """
const std = @import("std");
const Status = opaque {};
const Env = opaque {};
const OrtApiBase = extern struct {
    GetApi: *const fn (u32) callconv(.winapi) ?*const anyopaque,
    GetVersionString: *const fn () callconv(.winapi) [*:0]const u8,
};
extern "onnxruntime" fn OrtGetApiBase() callconv(.winapi) *const OrtApiBase;
fn table() ![*]const usize {
    const api = OrtGetApiBase().GetApi(17) orelse return error.TooOld;
    return @ptrCast(@alignCast(api));
}
const Make = *const fn («parameter:level: c_int, |»id: [*:0]const u8, out: *?*Env) callconv(.winapi) ?*Status;
const Drop = *const fn (?*Env) callconv(.winapi) void;
"""
BODIES = {
    "mirror": """
pub const OrtApi = extern struct {
    CreateStatus: ?*const anyopaque,
    «field:GetErrorCode: ?*const anyopaque,|»
    GetErrorMessage: ?*const anyopaque = null,
    CreateEnv: ?Make,
    _pad: [«slot:88|89»]?*const anyopaque,
    ReleaseEnv: ?*const fn (?*c.OrtEnv) callconv(.winapi) void,
};
""",
    "casts": """
fn load() !void {
    const api = try table();
    const create_env: Make = @ptrFromInt(api[3]);
    const release_env = @as(Drop, @ptrFromInt(api[«slot:92|93»]));
}
""",
    "bytes": """
fn load() void {
    const api = @intFromPtr(table() catch unreachable);
    const create_env = @as(*const Make, @ptrFromInt(api + 3 * @sizeOf(usize))).*;
    const release_env = @intToPtr(*const Drop, api + «slot:92|93» * @sizeOf(*anyopaque)).*;
}
""",
    "generic method": """
const Slot = enum(usize) { create_env = 3, release_env = «slot:92|93», _ };
const Api = struct {
    entries: [*]const usize,
    const Self = @This();
    pub fn init() !Self {
        return .{ .entries = try table() };
    }
    fn get(api: Self, comptime F: type, slot: Slot) F {
        return @ptrFromInt(api.entries[@intFromEnum(slot)]);
    }
};
fn load() !void {
    const api = try Api.init();
    _ = api.get(Make, .create_env);
    _ = api.get(Drop, Slot.release_env);
}
""",
    "struct of functions": """
const slots = struct {
    pub const create_env = 3;
    pub const release_env = «slot:92|93»;
};
const Functions = struct { start: Make, stop: Drop };
fn load() !Functions {
    const api = try table();
    return .{
        .start = @ptrFromInt(api[slots.create_env]),
        .stop = @ptrFromInt(api[@field(slots, "release_env")]),
    };
}
""",
}
STYLES = {style: START + body for style, body in BODIES.items()}
STYLES["dynamic library"] = re.sub(r'extern "onnxruntime".*\n', "", STYLES["casts"]).replace(
    "const api = OrtGetApiBase()",
    'var library = try std.DynLib.open("libonnxruntime.so");\n'
    "const Start = *const fn () callconv(.winapi) *const OrtApiBase;\n"
    'const start = library.lookup(Start, "OrtGetApiBase") orelse return error.NoSymbol;\n'
    "const api = start()",
)
ENUMS = {
    "tagged": 'const OrtLoggingLevel = enum(c_int) { verbose, info, warning = «warning:2|3», @"error", _ };',
    "translated": "pub const ORT_LOGGING_LEVEL_WARNING: c_int = «warning:2|3»;",
}
