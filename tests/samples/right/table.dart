import 'dart:ffi' as ffi;

const int ortApiVersion = 17;

enum OrtLoggingLevel {
  warning(2),
  error(3);

  const OrtLoggingLevel(this.value);
  final int value;
}

typedef ReleaseEnvC = ffi.Void Function(ffi.Pointer<ffi.Void>);
typedef ReleaseEnvDart = void Function(ffi.Pointer<ffi.Void>);
typedef ReleaseStatusNative = ffi.Void Function(ffi.Pointer<ffi.Void> status$1);

final class OrtEnv extends ffi.Opaque {}

final class OrtApi extends ffi.Struct {
  external ffi.Pointer<ffi.Void> CreateStatus;
  external ffi.Pointer<ffi.NativeFunction<ffi.Int32 Function(ffi.Pointer<ffi.Void> status)>> GetErrorCode;
  external ffi.Pointer<ffi.NativeFunction<ffi.Pointer<ffi.Char> Function(ffi.Pointer<ffi.Void>)>> GetErrorMessage;
  external ffi.Pointer CreateEnv;
  @ffi.Array(5)
  external ffi.Array<ffi.Pointer<ffi.Void>> padding;
  external ffi.Pointer<ffi.Void> Run;
}

void dispose(ffi.Pointer<ffi.Void> api) {
  final a = slot<ReleaseEnvC>(api, 92).asFunction<ReleaseEnvDart>();
  final b = slot<ReleaseStatusNative>(api, 93);
}
