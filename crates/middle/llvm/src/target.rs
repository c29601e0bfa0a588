//! Target machines, which turn a module into object code or assembly.

use std::cell::Cell;
use std::ffi::c_char;
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use crate::context::{initialize, take_buffer};
use crate::error::take_message;
use crate::{Error, Module, c_string};

unsafe extern "C-unwind" {
    fn LLVMTargetMachineEmitToMemoryBuffer(
        machine: LLVMTargetMachineRef,
        module: LLVMModuleRef,
        kind: LLVMCodeGenFileType,
        message: *mut *mut c_char,
        buffer: *mut LLVMMemoryBufferRef,
    ) -> LLVMBool;
}

/// Registers the back end for a triple on its first use: each takes time to start.
pub(crate) fn initialize_target(triple: &str) {
    macro_rules! register {
        ($($step:ident),*) => {{
            static ONCE: Once = Once::new();
            // SAFETY: each step runs once, and before any use of its target.
            ONCE.call_once(|| unsafe { $($step();)* });
        }};
    }
    initialize();
    match triple.split('-').next().unwrap_or_default() {
        "x86_64" => register!(
            LLVMInitializeX86TargetInfo,
            LLVMInitializeX86Target,
            LLVMInitializeX86TargetMC,
            LLVMInitializeX86AsmPrinter,
            LLVMInitializeX86AsmParser
        ),
        "aarch64" | "arm64" => register!(
            LLVMInitializeAArch64TargetInfo,
            LLVMInitializeAArch64Target,
            LLVMInitializeAArch64TargetMC,
            LLVMInitializeAArch64AsmPrinter
        ),
        "nvptx64" => register!(
            LLVMInitializeNVPTXTargetInfo,
            LLVMInitializeNVPTXTarget,
            LLVMInitializeNVPTXTargetMC,
            LLVMInitializeNVPTXAsmPrinter
        ),
        "amdgcn" => register!(
            LLVMInitializeAMDGPUTargetInfo,
            LLVMInitializeAMDGPUTarget,
            LLVMInitializeAMDGPUTargetMC,
            LLVMInitializeAMDGPUAsmPrinter
        ),
        _ => {}
    }
}

/// The triple of this machine.
pub fn host_triple() -> String {
    // SAFETY: the message is ours to free.
    unsafe { take_message(LLVMGetDefaultTargetTriple()) }
}

/// LLVM's name for this machine's processor.
pub fn host_cpu() -> String {
    // SAFETY: the message is ours to free.
    unsafe { take_message(LLVMGetHostCPUName()) }
}

/// The features of this machine's processor, as in `+avx2,-avx512f`.
pub fn host_features() -> String {
    // SAFETY: the message is ours to free.
    unsafe { take_message(LLVMGetHostCPUFeatures()) }
}

/// What a target machine writes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Object,
    Assembly,
}

/// A code generator for one processor. Its code is position-independent.
pub struct TargetMachine {
    pub(crate) raw: LLVMTargetMachineRef,
    abandoned: Cell<bool>,
}

// SAFETY: a machine is tied to no thread, and the type is not `Sync`.
unsafe impl Send for TargetMachine {}

impl TargetMachine {
    /// Makes a machine for 64-bit X86, AArch64, NVPTX or AMDGPU. LLVM prints a warning about a
    /// processor or a feature that it does not know, so the caller checks those.
    pub fn new(triple: &str, cpu: &str, features: &str) -> Result<Self, Error> {
        initialize_target(triple);
        let (name, cpu, features) = (c_string(triple), c_string(cpu), c_string(features));
        let (mut target, mut message) = (null_mut(), null_mut());
        // SAFETY: the strings outlive the calls, and the message is ours to free.
        let raw = unsafe {
            if LLVMGetTargetFromTriple(name.as_ptr(), &mut target, &mut message) != 0 {
                take_message(message);
                return Err(Error::Target(triple.into()));
            }
            LLVMCreateTargetMachine(
                target,
                name.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
                LLVMRelocMode::LLVMRelocPIC,
                LLVMCodeModel::LLVMCodeModelDefault,
            )
        };
        if raw.is_null() {
            return Err(Error::Target(triple.into()));
        }
        Ok(Self { raw, abandoned: Cell::new(false) })
    }

    /// Gives a module this machine's triple and data layout.
    pub fn configure(&self, module: &mut Module<'_>) {
        // SAFETY: the machine and the module are live, and the module copies what it is given.
        unsafe {
            let triple = c_string(&take_message(LLVMGetTargetMachineTriple(self.raw)));
            LLVMSetTarget(module.raw, triple.as_ptr());
            let layout = LLVMCreateTargetDataLayout(self.raw);
            LLVMSetModuleDataLayout(module.raw, layout);
            LLVMDisposeTargetData(layout);
        }
    }

    /// Generates code for a module, which is changed along the way.
    pub fn emit(&self, module: &mut Module<'_>, output: Output) -> Result<Vec<u8>, Error> {
        let kind = match output {
            Output::Object => LLVMCodeGenFileType::LLVMObjectFile,
            Output::Assembly => LLVMCodeGenFileType::LLVMAssemblyFile,
        };
        module.settle();
        let (mut message, mut buffer) = (null_mut(), null_mut());
        // SAFETY: the machine and the module are live; the message and the buffer are ours to free.
        let (failed, message, code) = unsafe {
            let failed = module.context.guard(|| {
                LLVMTargetMachineEmitToMemoryBuffer(
                    self.raw,
                    module.raw,
                    kind,
                    &mut message,
                    &mut buffer,
                )
            });
            let failed = failed.inspect_err(|_| self.abandoned.set(true))?;
            (failed, take_message(message), take_buffer(buffer))
        };
        module.context.diagnosed().map_err(Error::Emit)?;
        if failed == 0 { Ok(code) } else { Err(Error::Emit(message)) }
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        if !self.abandoned.get() {
            // SAFETY: this is the machine's only owner.
            unsafe { LLVMDisposeTargetMachine(self.raw) }
        }
    }
}
