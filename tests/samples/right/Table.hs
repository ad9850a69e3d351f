{-# LANGUAGE CPP #-}
module Ort.Table where

ortApiVersion = 17

#ifdef mingw32_HOST_OS
slotCreateEnv = 1 + 2
#else
slotCreateEnv = 3
#endif

data LoggingLevel = Verbose | Info | Warning deriving (Enum)

ortMemTypeCpuInput = (-2)

members =
  [ "CreateStatus"
  , "GetErrorCode"
  , "GetErrorMessage"
  , "CreateEnv"
  , "CreateEnvWithCustomLogger"
  , "EnableTelemetryEvents"
  , "DisableTelemetryEvents"
  ]

load api = do
  releaseEnv <- peekElemOff api 92
  releaseStatus <- mkReleaseStatus <$> peekElemOff api 93
  pure (releaseEnv, releaseStatus)

foreign import stdcall "dynamic"
  mkReleaseStatus :: FunPtr (Ptr () -> IO ()) -> Ptr () -> IO ()
