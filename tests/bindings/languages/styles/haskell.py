"""Bindings in Haskell, in each common style."""

FILE = "Ort.hs"
HEAD = """module Ort where
data OrtEnv
newtype Status = Status (Ptr Status)
type Dynamic a = FunPtr a -> a
type Returning a = Ptr (Ptr a) -> IO Status
type Make = «parameter:CInt -> |»CString -> Returning OrtEnv
pattern ORT_LOGGING_LEVEL_INFO = «info:1|2»
foreign import ccall "OrtGetApiBase" getBase :: IO (Ptr (FunPtr ()))
foreign import ccall "dynamic" callGet :: Dynamic (Word32 -> IO (Ptr ()))
foreign import ccall "dynamic" callMake :: Dynamic Make
foreign import ccall "dynamic" callDrop :: FunPtr (Ptr OrtEnv -> IO ()) -> Ptr OrtEnv -> IO ()
open = getBase >>= peek >>= \\get -> callGet (castFunPtr get) 17
"""
BINDS = """
start out name = do
  api <- open
  createEnv <- callMake <$> peekElemOff (castPtr api) 3
  releaseEnv <- fmap callDrop . peek $ api `plusPtr` («slot:92|93» * sizeOf nullPtr)
  _ <- createEnv 2 name out
  releaseEnv =<< peek out
"""
RECORD = """
data Calls = Calls { createEnv :: FunPtr Make, releaseEnv :: FunPtr (Ptr OrtEnv -> IO ()) }
load = do
  api <- open
  Calls <$> peekByteOff api 24 <*> peekByteOff api (8 * «slot:92|93»)
stop calls env = callDrop (releaseEnv calls) env
"""
WILDCARDS = """
data Calls = Calls { createEnv :: Make, releaseEnv :: Ptr OrtEnv -> IO () }
entry :: Ptr () -> Int -> IO (FunPtr a)
entry api slot = peekElemOff table slot where table = castPtr api
load = do
  at <- entry <$> open
  createEnv <- callMake <$> at 3
  releaseEnv <- callDrop <$> at «slot:92|93»
  pure Calls {..}
stop Calls {..} env = releaseEnv env
"""
CLAUSES = """
data Member = CreateEnv | ReleaseEnv
slotOf CreateEnv = 3
slotOf ReleaseEnv = «slot:92|93»
entry member = open >>= \\api -> peekElemOff (castPtr api) (slotOf member)
make name out = entry CreateEnv >>= \\f -> callMake f 2 name out
stop env = entry ReleaseEnv >>= \\f -> callDrop f env
"""
STYLES = {
    "binds": HEAD + BINDS,
    "record": HEAD + RECORD,
    "wildcards": HEAD + WILDCARDS,
    "clauses": HEAD + CLAUSES,
}
