//! Modules, and the sizes of types within one.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction::LLVMReturnStatusAction, LLVMVerifyModule};
use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::error::LLVMErrorRef;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::LLVMTargetMachineRef;
use llvm_sys::transforms::pass_builder::{
    LLVMCreatePassBuilderOptions, LLVMDisposePassBuilderOptions, LLVMPassBuilderOptionsRef,
    LLVMPassBuilderOptionsSetAAPipeline,
};

use crate::context::take_buffer;
use crate::error::{check, take_message};
use crate::ownership::Owner;
use crate::{Context, Error, TargetMachine, Type, TypeKind, Value, c_string, chain, erased};

unsafe extern "C-unwind" {
    fn LLVMLinkModules2(into: LLVMModuleRef, from: LLVMModuleRef) -> LLVMBool;
    fn LLVMRunPasses(
        module: LLVMModuleRef,
        passes: *const c_char,
        machine: LLVMTargetMachineRef,
        options: LLVMPassBuilderOptionsRef,
    ) -> LLVMErrorRef;
    fn LLVMRunPassesOnFunction(
        function: LLVMValueRef,
        passes: *const c_char,
        machine: LLVMTargetMachineRef,
        options: LLVMPassBuilderOptionsRef,
    ) -> LLVMErrorRef;
}

/// Functions and global variables.
pub struct Module<'c> {
    pub(crate) raw: LLVMModuleRef,
    pub(crate) context: &'c Context,
}

impl<'c> Module<'c> {
    /// The context that the module lives in.
    pub fn context(&self) -> &'c Context {
        self.context
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner(self.raw)
    }

    /// Frees the erased instructions, to which no handle is left. Gives the module's own handle.
    pub(crate) fn settle(&mut self) -> LLVMModuleRef {
        for instruction in erased::take(self.raw) {
            if !self.context.abandoned.get() {
                // SAFETY: the instruction is in no block, and nothing uses it.
                unsafe { LLVMDeleteInstruction(instruction) }
            }
        }
        self.raw
    }

    /// Checks that the module is well formed.
    pub fn verify(&self) -> Result<(), Error> {
        let mut message = null_mut();
        // SAFETY: the module is live, and the message is ours to free.
        let (failed, message) = unsafe {
            (
                LLVMVerifyModule(self.raw, LLVMReturnStatusAction, &mut message),
                take_message(message),
            )
        };
        if failed == 0 { Ok(()) } else { Err(Error::Invalid(message.trim().into())) }
    }

    /// The text form.
    pub fn to_text(&self) -> String {
        // SAFETY: the module is live, and the message is ours to free.
        unsafe { take_message(LLVMPrintModuleToString(self.raw)) }
    }

    /// The bitcode.
    pub fn to_bitcode(&self) -> Vec<u8> {
        // SAFETY: the module is live, and the buffer is ours to free.
        unsafe { take_buffer(LLVMWriteBitcodeToMemoryBuffer(self.raw)) }
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub fn run_passes(
        &mut self,
        pipeline: &str,
        machine: Option<&TargetMachine>,
    ) -> Result<(), Error> {
        let (pipeline, machine) = (c_string(pipeline), machine.map_or(null_mut(), |m| m.raw));
        let raw = self.settle();
        // SAFETY: the module, the machine and the options are live throughout the call.
        self.run(|options| unsafe { LLVMRunPasses(raw, pipeline.as_ptr(), machine, options) })
    }

    /// Runs a pipeline of function passes on the function of this name, if that is defined.
    pub fn run_passes_on(&mut self, name: &str, pipeline: &str) -> Result<(), Error> {
        self.settle();
        let Some(function) = self.function(name).filter(|it| !it.is_declaration()) else {
            return Ok(());
        };
        let pipeline = c_string(pipeline);
        // SAFETY: the function and the options are live throughout the call.
        self.run(|options| unsafe {
            LLVMRunPassesOnFunction(function.0, pipeline.as_ptr(), null_mut(), options)
        })
    }

    fn run(&self, passes: impl Fn(LLVMPassBuilderOptionsRef) -> LLVMErrorRef) -> Result<(), Error> {
        // SAFETY: the options are live until they are disposed of, and the error is ours to take.
        let outcome = unsafe {
            let options = LLVMCreatePassBuilderOptions();
            // A GPU's own analysis takes `spir64`'s generic address space for constant memory.
            LLVMPassBuilderOptionsSetAAPipeline(
                options,
                c"basic-aa,scoped-noalias-aa,tbaa".as_ptr(),
            );
            let error = self.context.guard(|| passes(options));
            LLVMDisposePassBuilderOptions(options);
            check(error?)
        };
        outcome.and(self.context.diagnosed()).map_err(Error::Passes)
    }

    /// Merges another module of the same context into this one. A declaration that gets a
    /// definition is erased.
    pub fn link(&mut self, other: Module<'c>) -> Result<(), Error> {
        assert_eq!(self.context.raw, other.context.raw, "linked modules share a context");
        let into = self.settle();
        let from = ManuallyDrop::new(other).settle();
        // SAFETY: both modules are live, and LLVM disposes of the second.
        self.context.guard(|| unsafe { LLVMLinkModules2(into, from) })?;
        self.context.diagnosed().map_err(Error::Link)
    }

    /// Merges a module that LLVM wrote into this one, reading only the functions that it takes.
    pub fn link_bitcode(&mut self, bitcode: &[u8]) -> Result<(), Error> {
        let (context, mut raw) = (self.context, null_mut());
        // SAFETY: the module takes over the buffer, and is gone before the slice is.
        let failed = unsafe {
            let (start, len) = (bitcode.as_ptr().cast(), bitcode.len());
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(start, len, c"".as_ptr(), 0);
            LLVMGetBitcodeModuleInContext2(context.raw, buffer, &mut raw)
        };
        if failed != 0 {
            return Err(Error::Parse(context.diagnosed().err().unwrap_or_default()));
        }
        self.link(Module { raw, context })
    }

    /// The target triple.
    pub fn triple(&self) -> String {
        // SAFETY: a live module has a terminated triple.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    /// Makes the module one for another target, without the assembly that it had for the last.
    pub fn set_triple(&self, triple: &str) {
        // SAFETY: the module is live, and LLVM copies the strings.
        unsafe {
            LLVMSetTarget(self.raw, c_string(triple).as_ptr());
            LLVMSetModuleInlineAsm2(self.raw, c"".as_ptr(), 0);
        }
    }

    /// Removes all debug information.
    pub fn strip_debug_info(&mut self) {
        // SAFETY: the module is live.
        unsafe { llvm_sys::debuginfo::LLVMStripModuleDebugInfo(self.settle()) };
    }

    /// Replaces the data layout with a well-formed one.
    pub fn set_layout(&mut self, layout: &'static str) {
        // SAFETY: the module is live, and LLVM copies the string.
        unsafe { LLVMSetDataLayout(self.raw, c_string(layout).as_ptr()) }
    }

    /// The sizes and alignments of types.
    pub fn layout(&self) -> Layout<'_> {
        // SAFETY: the module is live, and owns the layout.
        Layout(unsafe { LLVMGetModuleDataLayout(self.raw) }, PhantomData)
    }

    /// Every function, defined or declared.
    pub fn functions(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the list holds live functions.
        unsafe { chain(LLVMGetFirstFunction(self.raw), |f| LLVMGetNextFunction(f)) }.map(Value::new)
    }

    /// Every global variable.
    pub fn variables(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the list holds live variables.
        unsafe { chain(LLVMGetFirstGlobal(self.raw), |g| LLVMGetNextGlobal(g)) }.map(Value::new)
    }

    /// Every alias.
    pub fn aliases(&self) -> impl Iterator<Item = Value<'_>> {
        // SAFETY: the list holds live aliases.
        unsafe { chain(LLVMGetFirstGlobalAlias(self.raw), |a| LLVMGetNextGlobalAlias(a)) }
            .map(Value::new)
    }

    /// The function of this name.
    pub fn function(&self, name: &str) -> Option<Value<'_>> {
        // SAFETY: the module is live, and the range is a live string.
        Value::optional(unsafe {
            LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())
        })
    }

    /// The function of this name, which is declared with the type `ty` if it is new.
    pub fn declare(&self, name: &str, ty: Type<'_>) -> Value<'_> {
        self.function(name).unwrap_or_else(|| {
            self.owner().admit_type(ty);
            // SAFETY: the type is a function's in the module's context, and LLVM copies the name.
            Value::new(unsafe {
                LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.of_function())
            })
        })
    }
}

impl Clone for Module<'_> {
    fn clone(&self) -> Self {
        // SAFETY: the module is live, and the copy has one owner.
        Self { raw: unsafe { LLVMCloneModule(self.raw) }, context: self.context }
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        self.settle();
        if !self.context.abandoned.get() {
            // SAFETY: this is the module's only owner.
            unsafe { LLVMDisposeModule(self.raw) }
        }
    }
}

/// A module's data layout. Its methods panic on a type without a size.
#[derive(Clone, Copy)]
pub struct Layout<'m>(LLVMTargetDataRef, PhantomData<&'m ()>);

impl Layout<'_> {
    /// The distance in bytes between neighbours in an array.
    pub fn size(self, ty: Type<'_>) -> u64 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMABISizeOfType(self.0, sized(ty)) }
    }

    /// The bytes that a store writes.
    pub fn store_size(self, ty: Type<'_>) -> u64 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMStoreSizeOfType(self.0, sized(ty)) }
    }

    /// The alignment that the ABI requires.
    pub fn align(self, ty: Type<'_>) -> u32 {
        // SAFETY: the layout and the type are live.
        unsafe { LLVMABIAlignmentOfType(self.0, sized(ty)) }
    }

    /// Where a member of a struct, an array or a vector starts, in bytes.
    pub fn offset(self, ty: Type<'_>, index: u64) -> u64 {
        match ty.kind() {
            TypeKind::Struct => {
                assert!(index < ty.member_count(), "{ty} has no member {index}");
                // SAFETY: the layout is live, and the struct has that member.
                unsafe { LLVMOffsetOfElement(self.0, sized(ty), index as u32) }
            }
            _ => self.size(ty.member(0)).wrapping_mul(index),
        }
    }
}

#[track_caller]
fn sized(ty: Type<'_>) -> LLVMTypeRef {
    assert!(ty.is_sized(), "{ty} has no size");
    ty.0
}
