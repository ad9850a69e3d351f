"""Bindings in TypeScript and JavaScript, in each common style."""

FILE = "ort.ts"
BUN = """
import { dlopen, CFunction, FFIType as T, read } from "bun:ffi";
enum Level { ORT_LOGGING_LEVEL_VERBOSE, ORT_LOGGING_LEVEL_INFO = «info:1|2» }
const { symbols } = dlopen("libonnxruntime.so", { OrtGetApiBase: { returns: T.ptr } });
const base = symbols.OrtGetApiBase()!;
const getApi = CFunction({ ptr: read.ptr(base), args: [T.u32], returns: T.ptr });
const api = getApi(17) as Pointer;
const bind = (slot: number, args: T[], returns = T.ptr) =>
  CFunction({ ptr: read.ptr(api, slot * 8), args, returns });
export const createEnv = bind(3, [T.i32, «parameter:T.cstring, |»T.ptr]);
export const releaseEnv = bind(«slot:92|93», [T.ptr], T.void);
"""
BUN_TABLE = """
const { dlopen, linkSymbols, read, toArrayBuffer } = require("bun:ffi");
const ORT_LOGGING_LEVEL_INFO = «info:1|2»;
const CALLS = Object.freeze({
  CreateEnv: { slot: 3, args: [«parameter:"i32", |»"ptr", "ptr"], returns: "ptr" },
  ReleaseEnv: { slot: «slot:92|93», args: ["ptr"], returns: "void" },
});
function open(path) {
  const lib = dlopen(path, { OrtGetApiBase: { args: [], returns: "ptr" } });
  const base = lib.symbols.OrtGetApiBase();
  const first = linkSymbols({ GetApi: { ptr: read.ptr(base, 0), args: ["u32"], returns: "ptr" } });
  const table = new BigUint64Array(toArrayBuffer(first.symbols.GetApi(17), 0, 800));
  const bound = {};
  Object.entries(CALLS).forEach(([name, { slot, args, returns }]) => {
    bound[name] = { ptr: Number(table[slot]), args, returns };
  });
  return linkSymbols(bound).symbols;
}
"""
DENO = """
const ORT_LOGGING_LEVEL_INFO = «info:1|2»;
const lib = Deno.dlopen("ort", { OrtGetApiBase: { parameters: [], result: "pointer" } } as const);
class Ort {
  #view: Deno.UnsafePointerView;
  constructor() {
    const base = new Deno.UnsafePointerView(lib.symbols.OrtGetApiBase()!);
    const shape = { parameters: ["u32"], result: "pointer" } as const;
    const get = new Deno.UnsafeFnPointer(base.getPointer(0), shape);
    this.#view = new Deno.UnsafePointerView(get.call(17));
  }
  entry(slot: number, shape: Deno.ForeignFunction) {
    const address = Deno.UnsafePointer.create(this.#view.getBigUint64(slot * 8));
    return new Deno.UnsafeFnPointer(address, shape);
  }
  load() {
    const createEnv = this.entry(3, { parameters: [«parameter:"i32", |»"buffer", "buffer"], result: "pointer" });
    const releaseEnv = this.entry(«slot:92|93», { parameters: ["pointer"], result: "void" });
    return { createEnv, releaseEnv };
  }
}
"""
KOFFI = """
import koffi from "koffi";
const ORT_LOGGING_LEVEL_INFO = «info:1|2»;
const Env = koffi.opaque("OrtEnv");
const GetApi = koffi.proto("void *GetApi(uint32_t version)");
const Make = koffi.proto("void *Make(«parameter:int level, |»const char *id, _Out_ OrtEnv **out)");
const Drop = koffi.proto("Drop", "void", ["OrtEnv *"]);
const base = koffi.load("ort.so").func("void *OrtGetApiBase()")();
const api = koffi.call(koffi.decode(base, "void *"), GetApi, 17);
const at = (slot: number) => koffi.decode(api, slot * koffi.sizeof("void *"), "void *");
export const createEnv = koffi.decode(at(3), Make);
export const releaseEnv = (env: unknown) => koffi.call(at(«slot:92|93»), Drop, env);
"""
NAPI = """
const ffi = require("ffi-napi"), ref = require("ref-napi");
const ORT_LOGGING_LEVEL_INFO = «info:1|2»;
const handle = ref.refType(ref.types.void);
const lib = ffi.Library("ort", { OrtGetApiBase: [handle, []] });
const getApi = ffi.ForeignFunction(ref.readPointer(lib.OrtGetApiBase(), 0), handle, ["uint32"]);
const api = ref.reinterpret(getApi(17), 800);
const at = (slot) => api.readPointer(slot * ref.sizeof.pointer);
exports.createEnv = ffi.ForeignFunction(at(3), handle, [«parameter:"int", |»"string", handle]);
exports.releaseEnv = ffi.ForeignFunction(at(«slot:92|93»), "void", [handle]);
"""
STYLES = {
    "bun": BUN,
    "bun table": BUN_TABLE,
    "deno": DENO,
    "koffi": KOFFI,
    "ffi-napi": NAPI,
}
