module Ort
  extend FFI::Library
  ffi_convention :stdcall

  ORT_API_VERSION = 17
  SLOTS = {
    release_env: 92,
    "ReleaseStatus" => 93,
  }.freeze

  OnnxType = enum(:unknown, :tensor, :sequence)
  enum :graph_optimization_level, [
    :disable_all, 0,
    :enable_basic,
    :enable_all, 99,
  ]
  callback :message, [:pointer], :string

  class Api < FFI::Struct
    layout(
      :CreateStatus, callback(%i[], :pointer),
      :GetErrorCode, callback(%i[pointer], :int),
      :GetErrorMessage, :message,
      :CreateEnv, callback([:int, :string, :pointer], :pointer),
      :padding, [:pointer, 5],
      :Run, :pointer
    )
  end
end
