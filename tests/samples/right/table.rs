use core::ffi::{c_char, c_int, c_void};

pub const ORT_API_VERSION: u32 = 17;
pub const SLOT_RELEASE_ENV: usize = 92_usize;

pub type Status = *mut c_void;
#[cfg(target_os = "windows")]
pub type PathChar = u16;
#[cfg(not(target_os = "windows"))]
pub type PathChar = c_char;

#[repr(i32)]
pub enum LoggingLevel {
    Verbose = 0,
    Info,
    Warning,
}

#[repr(C)]
pub struct OrtEnv {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct Functions {
    pub create_status: *const c_void,
    pub get_error_code: unsafe extern "system" fn(status: Status) -> c_int,
    pub get_error_message: Option<unsafe extern "system" fn(Status) -> *const c_char>,
    pub create_env: unsafe extern "system" fn(LoggingLevel, *const c_char, *mut *mut OrtEnv) -> Status,
    _pad: [usize; 3],
    pub create_session: unsafe extern "system" fn(*const OrtEnv, *const PathChar, *const c_void, *mut *mut c_void) -> Status,
    pub create_session_from_array: usize,
}

#[repr(C)]
pub struct OrtCUDAProviderOptions {
    pub device_id: c_int,
    pub cudnn_conv_algo_search: OrtCudnnConvAlgoSearch,
    pub gpu_mem_limit: usize,
    pub arena_extend_strategy: c_int,
    pub do_copy_in_default_stream: c_int,
    pub has_user_compute_stream: c_int,
    pub user_compute_stream: *mut c_void,
    pub default_memory_arena_cfg: *mut c_void,
    pub tunable_op_enable: c_int,
    pub tunable_op_tuning_enable: c_int,
    pub tunable_op_max_tuning_duration_ms: c_int,
}

type Release = unsafe extern "system" fn(*mut c_void);

unsafe fn load(api: *const *const c_void) {
    let release_status: Release = core::mem::transmute(*api.add(93));
    let release_value = core::mem::transmute::<_, Release>(*api.add(96));
}

// The wrapper's own enum, translated by a match.
pub enum TensorElementType {
    Int64,
    Float32,
}
