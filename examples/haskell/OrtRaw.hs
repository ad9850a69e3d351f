-- | A small ONNX Runtime binding's raw layer: the numbers that ortgate checks.
module OrtRaw where

import Data.Word (Word32)
import Foreign.C.String (CString)
import Foreign.C.Types (CInt (..), CSize (..))
import Foreign.Ptr (FunPtr, Ptr)

data Env
data Session
data Status

ortApiVersion :: Word32
ortApiVersion = 17

slotGetErrorMessage, slotCreateEnv, slotCreateSession, slotRun :: Int
slotGetErrorMessage = 2
slotCreateEnv = 3
slotCreateSession = 7
slotRun = 9

slotSessionGetInputCount, slotCreateArenaCfg, slotReleaseEnv :: Int
slotSessionGetInputCount = 30
slotCreateArenaCfg = 156
slotReleaseEnv = 92

ortLoggingLevelError, ortEnableAll :: CInt
ortLoggingLevelError = 3
ortEnableAll = 99

-- | @ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64@
tokenElement :: CInt
tokenElement = 7

foreign import ccall "dynamic"
  callCreateEnv
    :: FunPtr (CInt -> CString -> Ptr (Ptr Env) -> IO (Ptr Status))
    -> CInt -> CString -> Ptr (Ptr Env) -> IO (Ptr Status)

foreign import ccall "dynamic"
  callSessionGetInputCount
    :: FunPtr (Ptr Session -> Ptr CSize -> IO (Ptr Status))
    -> Ptr Session -> Ptr CSize -> IO (Ptr Status)
