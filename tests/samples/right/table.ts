import koffi from "koffi";

export const ORT_API_VERSION = 17;

export enum Slot {
  ReleaseEnv = 92,
  ReleaseStatus,
}

const OFFSETS = {
  releaseSession: 95 * 8,
  releaseValue: 768n,
} as const;

/** ONNXTensorElementDataType */
const FLOAT = 1;
const INT64 = 7;

const CreateEnvProto = koffi.proto("void *__stdcall CreateEnv(int level, const char *id, _Out_ void **out)");

const OrtApi = koffi.struct("OrtApi", {
  CreateStatus: "void *",
  GetErrorCode: "void *",
  GetErrorMessage: "void *",
  CreateEnv: "void *",
  padding: koffi.array("void *", 5),
  Run: "void *",
});

const releaseEnv = bind(Slot.ReleaseEnv, ["ptr"], "void");
