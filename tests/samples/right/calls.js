const { CFunction, FFIType, read } = require("bun:ffi");

function load(getApi) {
  const api = getApi(17); // OrtApi
  return {
    createEnv: slot(api, 3, { args: [FFIType.i32, FFIType.ptr, FFIType.ptr], returns: FFIType.ptr }),
    run: slot(api, 9),
    close: slot(api, 92, { args: [FFIType.ptr], returns: FFIType.void }), // ReleaseEnv
  };
}
