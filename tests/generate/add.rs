//! Runs add.onnx through the library named by the first argument, with generated numbers alone.
#[allow(dead_code)]
mod slots;

use slots::*;
use std::ffi::{c_void, CString};
use std::mem::transmute;
use std::os::raw::c_char;
use std::ptr::null_mut;

type Ptr = *mut c_void;

extern "C" {
    fn dlopen(path: *const c_char, flags: i32) -> Ptr;
    fn dlsym(library: Ptr, name: *const c_char) -> Ptr;
}

macro_rules! call {
    ($table:expr, $slot:expr $(, $argument:expr => $kind:ty)*) => {{
        let function: extern "C" fn($($kind),*) -> Ptr = transmute(*($table as *mut Ptr).add($slot));
        function($($argument as $kind),*)
    }};
}

fn text(bytes: &'static [u8]) -> Ptr {
    bytes.as_ptr() as Ptr
}

fn main() {
    let path = CString::new(std::env::args().nth(1).unwrap()).unwrap();
    let [mut env, mut options, mut session, mut memory, mut sum, mut data]: [Ptr; 6] = [null_mut(); 6];
    let mut inputs: [Ptr; 2] = [null_mut(); 2];
    let numbers = [[1f32, 2., 3.], [6., 5., 4.]];
    let (shape, input_names, output_names) = ([3i64], [text(b"x\0"), text(b"y\0")], [text(b"z\0")]);
    unsafe {
        let entry = dlsym(dlopen(path.as_ptr(), 1), text(b"OrtGetApiBase\0").cast());
        let base = transmute::<Ptr, extern "C" fn() -> Ptr>(entry)();
        let api = call!(base, API_BASE_SLOT_GET_API, ORT_API_VERSION => u32);
        let ok = |status: Ptr| assert!(status.is_null());
        ok(call!(api, SLOT_CREATE_ENV, ORT_LOGGING_LEVEL_ERROR => i32, text(b"add\0") => Ptr,
            &mut env => *mut Ptr));
        ok(call!(api, SLOT_DISABLE_TELEMETRY_EVENTS, env => Ptr));
        ok(call!(api, SLOT_CREATE_SESSION_OPTIONS, &mut options => *mut Ptr));
        ok(call!(api, SLOT_CREATE_SESSION, env => Ptr, text(b"add.onnx\0") => Ptr, options => Ptr,
            &mut session => *mut Ptr));
        ok(call!(api, SLOT_CREATE_CPU_MEMORY_INFO, ORT_ARENA_ALLOCATOR => i32,
            ORT_MEM_TYPE_DEFAULT => i32, &mut memory => *mut Ptr));
        for (input, values) in inputs.iter_mut().zip(&numbers) {
            ok(call!(api, SLOT_CREATE_TENSOR_WITH_DATA_AS_ORT_VALUE, memory => Ptr,
                values.as_ptr() => Ptr, 12 => usize, shape.as_ptr() => Ptr, 1 => usize,
                ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT => i32, input => *mut Ptr));
        }
        ok(call!(api, SLOT_RUN, session => Ptr, 0 => Ptr, input_names.as_ptr() => Ptr,
            inputs.as_ptr() => Ptr, 2 => usize, output_names.as_ptr() => Ptr, 1 => usize,
            &mut sum => *mut Ptr));
        ok(call!(api, SLOT_GET_TENSOR_MUTABLE_DATA, sum => Ptr, &mut data => *mut Ptr));
        println!("{:?}", *(data as *const [f32; 3]));
        call!(api, SLOT_RELEASE_SESSION, session => Ptr);
        call!(api, SLOT_RELEASE_ENV, env => Ptr);
    }
}
