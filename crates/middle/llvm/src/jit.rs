//! Loads object code into this process.
//!
//! One ORC session serves the process. Each object gets a library of its own, so that names never
//! clash. ORC's C interface cannot remove a library, so an emptied one is kept for the next object.

mod debugger;

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use llvm_sys::error::LLVMErrorRef;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;

use self::debugger::Entry;
use crate::context::copy_to_buffer;
use crate::error::check;
use crate::target::initialize_target;
use crate::{Error, c_string, host_triple};

/// Where generated code finds `memcpy`, half conversion and, on processors without
/// such instructions, rounding. They are named because the host may keep them out of global scope.
const IMPORTS: [&std::ffi::CStr; 3] = [c"libc.so.6", c"libgcc_s.so.1", c"libm.so.6"];

static SESSION: OnceLock<Result<Mutex<Session>, String>> = OnceLock::new();

thread_local! {
    /// What the session reported while this thread was loading.
    static REPORT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Keeps other threads from loading or freeing code until the result is dropped.
pub fn hold() -> impl Sized {
    SESSION.get().map(|_| Session::lock())
}

/// Object code that is ready to run. Dropping it frees the code.
#[derive(Debug)]
pub struct Loaded {
    library: Library,
    address: usize,
    /// What debuggers have been told.
    entry: Option<Box<Entry>>,
}

impl Loaded {
    /// Loads an object file for this machine, and finds a symbol in it.
    pub fn new(object: &[u8], symbol: &str) -> Result<Self, Error> {
        let mut session = Session::lock().map_err(Error::Load)?;
        let library = session.empty_library().map_err(Error::Load)?;
        let address = session.load(library, object, symbol).map_err(|error| {
            session.release(library);
            Error::Load(REPORT.take().unwrap_or(error))
        })?;
        Ok(Self { library, address, entry: None })
    }

    /// The address of the symbol.
    pub fn address(&self) -> usize {
        self.address
    }

    /// The address of another symbol that the object exports.
    pub fn find(&self, symbol: &str) -> Result<usize, Error> {
        Session::lock().and_then(|session| session.find(self.library, symbol)).map_err(Error::Load)
    }

    /// Tells debuggers of the code, by an ELF file that has its addresses.
    pub fn describe(&mut self, image: Vec<u8>) {
        if let (Ok(_session), None) = (Session::lock(), &self.entry) {
            // SAFETY: the session is locked, and the entry is removed before it is dropped.
            self.entry = Some(unsafe { Entry::add(image) });
        }
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Ok(mut session) = Session::lock() {
            if let Some(entry) = &mut self.entry {
                // SAFETY: the session is locked.
                unsafe { entry.remove() };
            }
            session.release(self.library);
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Library(LLVMOrcJITDylibRef);

// SAFETY: a library is used only while the session is locked.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

struct Session {
    jit: LLVMOrcLLJITRef,
    empty: Vec<Library>,
    created: usize,
}

// SAFETY: ORC is tied to no thread.
unsafe impl Send for Session {}

impl Session {
    fn lock() -> Result<MutexGuard<'static, Self>, String> {
        let session = SESSION.get_or_init(|| Self::new().map(Mutex::new)).as_ref()?;
        Ok(session.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn new() -> Result<Self, String> {
        extern "C" fn report(_: *mut c_void, error: LLVMErrorRef) {
            // SAFETY: the reporter owns the error.
            REPORT.set(unsafe { check(error) }.err());
        }
        initialize_target(&host_triple());
        let mut jit = null_mut();
        // SAFETY: a null builder asks for the defaults, and the session is never disposed of.
        unsafe {
            check(LLVMOrcCreateLLJIT(&mut jit, null_mut()))?;
            let session = LLVMOrcLLJITGetExecutionSession(jit);
            LLVMOrcExecutionSessionSetErrorReporter(session, report, null_mut());
        }
        Ok(Self { jit, empty: Vec::new(), created: 0 })
    }

    fn empty_library(&mut self) -> Result<Library, String> {
        if let Some(library) = self.empty.pop() {
            return Ok(library);
        }
        self.created += 1;
        let name = c_string(&self.created.to_string());
        // SAFETY: the name is new to the session, and the library takes over each generator.
        unsafe {
            let session = LLVMOrcLLJITGetExecutionSession(self.jit);
            let library = LLVMOrcExecutionSessionCreateBareJITDylib(session, name.as_ptr());
            for path in IMPORTS {
                let mut generator = null_mut();
                check(LLVMOrcCreateDynamicLibrarySearchGeneratorForPath(
                    &mut generator,
                    path.as_ptr(),
                    0,
                    None,
                    null_mut(),
                ))?;
                LLVMOrcJITDylibAddGenerator(library, generator);
            }
            Ok(Library(library))
        }
    }

    fn load(&self, library: Library, object: &[u8], symbol: &str) -> Result<usize, String> {
        // SAFETY: the session takes over the buffer.
        unsafe { check(LLVMOrcLLJITAddObjectFile(self.jit, library.0, copy_to_buffer(object))) }?;
        self.find(library, symbol)
    }

    fn find(&self, library: Library, symbol: &str) -> Result<usize, String> {
        type Answer = Result<usize, String>;
        extern "C" fn found(
            error: LLVMErrorRef,
            symbols: LLVMOrcCSymbolMapPairs,
            _: usize,
            answer: *mut c_void,
        ) {
            // SAFETY: `answer` is the box leaked below; on success there is one symbol.
            unsafe {
                let sender = Box::from_raw(answer.cast::<std::sync::mpsc::Sender<Answer>>());
                sender.send(check(error).map(|()| (*symbols).Sym.Address as usize)).ok();
            }
        }
        let (sender, receiver) = std::sync::mpsc::channel::<Answer>();
        // SAFETY: the session calls `found` once.
        unsafe {
            let name = LLVMOrcLLJITMangleAndIntern(self.jit, c_string(symbol).as_ptr());
            LLVMOrcExecutionSessionLookup(
                LLVMOrcLLJITGetExecutionSession(self.jit),
                LLVMOrcLookupKind::LLVMOrcLookupKindStatic,
                &mut LLVMOrcCJITDylibSearchOrderElement {
                    JD: library.0,
                    JDLookupFlags:
                        LLVMOrcJITDylibLookupFlags::LLVMOrcJITDylibLookupFlagsMatchAllSymbols,
                },
                1,
                &mut LLVMOrcCLookupSetElement {
                    Name: name,
                    LookupFlags: LLVMOrcSymbolLookupFlags::LLVMOrcSymbolLookupFlagsRequiredSymbol,
                },
                1,
                found,
                Box::into_raw(Box::new(sender)).cast(),
            );
            LLVMOrcReleaseSymbolStringPoolEntry(name);
        }
        receiver.recv().map_err(|error| error.to_string())?
    }

    fn release(&mut self, library: Library) {
        // SAFETY: the library is live, and its owner has given up its code.
        if unsafe { check(LLVMOrcJITDylibClear(library.0)) }.is_ok() {
            self.empty.push(library);
        }
    }
}
