pub const ort_api_version: u32 = 17;
const Status = ?*anyopaque;

pub const Slot = enum(usize) {
    release_env = 92,
    release_status,
};

pub const offsets = .{
    .release_session = 95 * @sizeOf(usize),
    .release_value = 96 * @sizeOf(usize),
};

pub const LoggingLevel = enum(c_int) { verbose, info, warning, _ };

pub const OrtApi = extern struct {
    CreateStatus: *const anyopaque,
    GetErrorCode: ?*const fn (status: Status) callconv(.winapi) c_int,
    GetErrorMessage: *const anyopaque,
    CreateEnv: *const fn (LoggingLevel, [*:0]const u8, *Status) callconv(.winapi) Status,
    _pad: [5]usize,
    Run: *const anyopaque,
};
