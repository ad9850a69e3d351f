"""Bindings in Dart, in each common style."""

FILE = "ort.dart"
START = """
typedef Start = Pointer<Void> Function(«parameter:Int32 level, |»Pointer<Utf8> id, Pointer<Pointer<Void>> out);
typedef Stop = Void Function(Pointer<Void>);
typedef Entry = Pointer<Pointer<Void>> Function();

Pointer<Void> open(DynamicLibrary library) {
  final base = library.lookupFunction<Entry, Entry>('OrtGetApiBase')();
  final get = base.value.cast<NativeFunction<Pointer<Void> Function(Uint32)>>();
  return get.asFunction<Pointer<Void> Function(int)>()(«version:17|999»);
}
"""
BODIES = {
    "generic helper": """
class Ort {
  Ort._(this._api);
  factory Ort.load() => Ort._(open(library));
  final Pointer<Void> _api;
  Pointer<NativeFunction<T>> _at<T extends Function>(int n) =>
      (_api.cast<Pointer<NativeFunction<T>>>() + n).value;
  late final createEnv = _at<Start>(3);
  late final releaseEnv = _at<Stop>(«slot:92|93»).asFunction<void Function(Pointer<Void>)>();
}
""",
    "extension": """
enum Slot {
  createEnv(3),
  releaseEnv(«slot:92|93»);
  const Slot(this.position);
  final int position;
}
extension on Pointer<Void> {
  Pointer<Void> entry(Slot slot) => cast<Pointer<Void>>().elementAt(slot.position).value;
}
void load() {
  final api = open(library);
  keep(api.entry(Slot.createEnv).cast<NativeFunction<Start>>());
  keep(api.entry(Slot.releaseEnv).cast<NativeFunction<Stop>>());
}
""",
    "addresses": """
class Ort {
  late Pointer<NativeFunction<Start>> createEnv;
  late Pointer<NativeFunction<Stop>> releaseEnv;
}
int at(int n) => Pointer<IntPtr>.fromAddress(open(library).address + n * sizeOf<IntPtr>()).value;
final ort = Ort()
  ..createEnv = Pointer.fromAddress(at(4 - 2 + 1))
  ..releaseEnv = Pointer.fromAddress(at(«slot:92|93»));
""",
}
FFIGEN = """
import 'dart:ffi' as ffi;

@ffi.Native<ffi.Pointer<OrtApiBase> Function()>(symbol: 'OrtGetApiBase')
external ffi.Pointer<OrtApiBase> entry();

final class OrtEnv extends ffi.Opaque {}
final class OrtStatus extends ffi.Opaque {}
final class OrtApiBase extends ffi.Struct {
  external ffi.Pointer<ffi.NativeFunction<ffi.Pointer<OrtApi> Function(ffi.Uint32)>> GetApi;
}
final class OrtApi extends ffi.Struct {
  external ffi.Pointer<ffi.Void> CreateStatus;
  «field:external ffi.Pointer<ffi.Void> GetErrorCode;|»
  external ffi.Pointer<ffi.Void> GetErrorMessage;
  /// Makes an environment.
  external ffi.Pointer<ffi.NativeFunction<ffi.Pointer<OrtStatus> Function(
      «parameter:ffi.Int32 level, |»ffi.Pointer<ffi.Char>, ffi.Pointer<ffi.Pointer<OrtEnv>>)>> CreateEnv;
  @ffi.Array.multi([«slot:88|89»])
  external ffi.Array<ffi.Pointer<ffi.Void>> unused;
  external ffi.Pointer<ffi.NativeFunction<ffi.Void Function(ffi.Pointer<OrtEnv>)>> ReleaseEnv;
}
final api = entry().ref.GetApi.asFunction<ffi.Pointer<OrtApi> Function(int)>()(«version:17|999»);
final release = api.ref.ReleaseEnv.asFunction<void Function(ffi.Pointer<OrtEnv>)>();
"""
STYLES = {style: START + body for style, body in BODIES.items()} | {"ffigen": FFIGEN}
ENUMS = {
    "enhanced": """enum OrtLoggingLevel {
  verbose(0), info(1), warning(«warning:2|3»);
  const OrtLoggingLevel(this.value);
  final int value;
}""",
    "constants": "abstract class Levels { static const int ORT_LOGGING_LEVEL_WARNING = «warning:2|3»; }",
}
