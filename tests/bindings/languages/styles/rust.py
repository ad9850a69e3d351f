"""Bindings in Rust, in each common style."""

FILE = "lib.rs"
START = """
use std::ffi::{c_char, c_void};
#[repr(C)]
pub struct OrtApiBase {
    get_api: unsafe extern "system" fn(u32) -> *const c_void,
    get_version_string: unsafe extern "system" fn() -> *const c_char,
}
extern "system" { fn OrtGetApiBase() -> *const OrtApiBase; }
fn table() -> *const *const c_void { unsafe { ((*OrtGetApiBase()).get_api)(17) as _ } }
type Status = *mut c_void;
"""
MAKE = 'unsafe extern "system" fn(«parameter:level: u32, |»id: *const c_char, out: *mut *mut c_void) -> Status'
DROP = 'unsafe extern "system" fn(*mut c_void)'
BODIES = {
    "mirror": """
#[repr(C)]
pub struct OrtApi {
    pub CreateStatus: usize,
    «field:pub GetErrorCode: *const c_void,|»
    pub GetErrorMessage: *const c_void,
    pub CreateEnv: ::std::option::Option<MAKE>,
    #[cfg(all(unix, not(unix)))]
    pub never: usize,
    _pad: [usize; «slot:88|89»],
    pub ReleaseEnv: Option<DROP>,
}
""",
    "transmute": """
unsafe fn load() {
    let api = table();
    let create_env: MAKE = std::mem::transmute(*api.add(3));
    let release_env = std::mem::transmute::<_, DROP>(api.offset(«slot:92|93»).read());
}
""",
    "bytes": """
const WORD: usize = std::mem::size_of::<usize>();
unsafe fn load() {
    let api = table().cast::<u8>();
    let create_env = *(api.add(3 * WORD) as *const MAKE);
    let release_env = api.add(«slot:92|93» * WORD).cast::<DROP>().read_unaligned();
}
""",
    "slice": """
unsafe fn load() -> Option<()> {
    let entries = std::slice::from_raw_parts(table(), 200);
    let create_env: MAKE = std::mem::transmute(entries[3]);
    let release_env: DROP = std::mem::transmute(*entries.get(«slot:92|93»)?);
    Some(())
}
""",
    "generic method": """
#[repr(usize)]
enum Slot { CreateEnv = 3, ReleaseEnv = «slot:92|93» }
struct Api { entries: *const *const c_void }
impl Api {
    fn new() -> Result<Self, Error> { Ok(Self { entries: table() }) }
    unsafe fn get<F: Copy>(&self, slot: Slot) -> F {
        std::mem::transmute_copy(&*self.entries.add(slot as usize))
    }
}
unsafe fn load() {
    let api = Api::new().expect("no runtime");
    let a = api.get::<MAKE>(Slot::CreateEnv);
    let b: DROP = api.get(Slot::ReleaseEnv);
}
""",
    "newtypes": """
struct Slot(usize);
impl Slot {
    const CREATE_ENV: Self = Self(3);
    const RELEASE_ENV: Slot = Slot(«slot:92|93»);
}
struct Api(*const *const c_void);
impl Api {
    unsafe fn entry(&self, slot: Slot) -> *const c_void { *self.0.add(slot.0) }
}
static API: OnceLock<Api> = OnceLock::new();
unsafe fn load() {
    let api = API.get_or_init(|| Api(table()));
    let a: MAKE = std::mem::transmute(api.entry(Slot::CREATE_ENV));
    let b: DROP = std::mem::transmute(api.entry(Slot::RELEASE_ENV));
}
""",
    "match": """
enum Entry { ReleaseEnv, CreateEnv }
impl Entry {
    fn position(self) -> usize { match self { Self::CreateEnv => 3, Self::ReleaseEnv => «slot:92|93» } }
}
unsafe fn load() {
    let a: MAKE = std::mem::transmute(*table().add(Entry::CreateEnv.position()));
    let b: DROP = std::mem::transmute(*table().add(Entry::ReleaseEnv.position()));
}
""",
    "expression macro": """
macro_rules! entry {
    ($api:expr, $slot:expr => $kind:ty) => {{
        let address = *$api.add($slot);
        std::mem::transmute::<*const c_void, $kind>(address)
    }};
}
unsafe fn load() {
    let create_env = entry!(table(), 3 => MAKE);
    let release_env = entry!(table(), «slot:92|93» => DROP);
}
""",
    "entries in a macro": """
slots! {
    /// Makes one.
    create_env: MAKE = 3,
    release_env: DROP = «slot:92|93»,
}
""",
    "items in macros": """
cfg_if::cfg_if! {
    if #[cfg(all(unix, not(unix)))] { const SLOT_RELEASE_ENV: usize = 1; }
    else { const SLOT_RELEASE_ENV: usize = «slot:92|93»; }
}
lazy_static! { static ref API: usize = table() as usize; }
unsafe fn load() {
    #[cfg(all(unix, not(unix)))]
    let create_env = *table().add(4);
    let a: MAKE = std::mem::transmute(*(*API as *const usize).add(3));
    let b: DROP = std::mem::transmute(*(*API as *const usize).add(SLOT_RELEASE_ENV));
}
""",
}
STYLES = {
    style: START + body.replace("MAKE", MAKE).replace("DROP", DROP)
    for style, body in BODIES.items()
}
STYLES["libloading"] = f"""
type GetApi = unsafe extern "system" fn(u32) -> *const usize;
unsafe fn load(path: &str) -> Result<(), Error> {{
    let library = libloading::Library::new(path)?;
    let start: Symbol<unsafe extern "system" fn() -> *const GetApi> =
        library.get(b"OrtGetApiBase\\0").map_err(Error::from)?;
    let Some(api) = NonNull::new((*start())(17).cast_mut()) else {{ return Err(Error::Old) }};
    let create_env: {MAKE.replace("Status", "*mut c_void")} = transmute(*api.as_ptr().add(3));
    let release_env: {DROP} = transmute(*api.as_ptr().add(«slot:92|93»));
    Ok(())
}}
"""
ENUMS = {
    "repr": "#[repr(C)] enum OrtLoggingLevel { Verbose, Info, Warning = «warning:2|3», Error }",
    "bindgen": "pub type OrtLoggingLevel = ::std::os::raw::c_uint;\n"
    "pub const OrtLoggingLevel_ORT_LOGGING_LEVEL_WARNING: OrtLoggingLevel = «warning:2|3»;",
}
