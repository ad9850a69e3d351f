"""Bindings in Ruby, in each common style."""

FILE = "ort.rb"
MIRROR = """
module Ort
  extend FFI::Library
  enum :logging_level, [:verbose, :info, «info:1|7», :warning, 2, :error, :fatal]
  typedef :pointer, :status
  callback :release, [:pointer], :void
  class Api < FFI::Struct
    layout :CreateStatus, :pointer, «field::GetErrorCode, :pointer,|» :GetErrorMessage, :pointer,
      :CreateEnv, callback([:logging_level, «parameter::string, |»:pointer], :status),
      :padding, [:pointer, «slot:92|93» - 4],
      :ReleaseEnv, :release
  end
  class Base < FFI::Struct
    layout GetApi: callback([:uint32], Api.by_ref)
  end
  attach_function :base, :OrtGetApiBase, [], Base.by_ref
  def self.api = @api ||= base[:GetApi].call(17)
end
"""
POINTERS = """
class Runtime
  extend FFI::Library
  LoggingLevel = enum(:verbose, :info, «info:1|7», :warning, 2, :error, :fatal)
  attach_function :OrtGetApiBase, [], :pointer
  def initialize
    get_api = FFI::Function.new(:pointer, [:uint32], Runtime.OrtGetApiBase.read_pointer)
    @table = get_api.call(17)
  end
  def table = @table
  def bind(slot, parameters, result: :pointer)
    FFI::Function.new(result, parameters, table.get_pointer(slot * FFI::Pointer.size))
  end
  def load
    @create_env = bind(3, %i[int «parameter:string |»pointer])
    @release_env = bind(«slot:92|93», [:pointer], result: :void)
  end
end
"""
LOOP = """
module Ort
  extend FFI::Library
  enum :logging_level, [:verbose, :info, «info:1|7», :warning, 2, :error, :fatal]
  attach_function :OrtGetApiBase, [], :pointer
  CALLS = {
    CreateEnv: [3, [:int, «parameter::string, |»:pointer], :pointer],
    ReleaseEnv: [«slot:92|93», [:pointer], :void],
  }.freeze
  def self.load
    api = FFI::Function.new(:pointer, [:uint32], OrtGetApiBase().get_pointer(0)).call(17)
    entries = api.read_array_of_pointer(100)
    CALLS.to_h do |name, (slot, types, result)|
      [name, FFI::Function.new(result, types, entries[slot])]
    end
  end
end
"""
FIDDLE = """
require "fiddle"
include Fiddle
ORT_LOGGING_LEVEL_INFO = «info:1|7»
def entry(table, slot) = Pointer.new(table.to_i)[slot * SIZEOF_VOIDP, SIZEOF_VOIDP].unpack1("J")
base = Function.new(Fiddle.dlopen("ort.so")["OrtGetApiBase"], [], TYPE_VOIDP).call
api = Function.new(entry(base, 0), [-TYPE_INT], TYPE_VOIDP).call(17)
create_env = Function.new(entry(api, 3), [«parameter:TYPE_INT, |»TYPE_VOIDP, TYPE_VOIDP], TYPE_VOIDP)
release_env = Function.new((api + «slot:92|93» * 8).ptr, [TYPE_VOIDP], TYPE_VOID)
"""
STYLES = {
    "mirror": MIRROR,
    "pointers": POINTERS,
    "loop": LOOP,
    "fiddle": FIDDLE,
}
