//! What debuggers need: the functions and the variables that debug information describes.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;

use crate::{Error, Module, SourceFrame, Value, chain};

// The places of operands in LLVM 22's scopes.
const OUTER_SCOPE: usize = 1;
const NAME: usize = 2;
const UNIT: usize = 5;

impl Module<'_> {
    /// Whether it was compiled for a debugger, and not only with the lines that diagnostics need.
    pub fn is_for_debugger(&self) -> bool {
        let key = "Dwarf Version";
        // SAFETY: the module is live.
        !unsafe { LLVMGetModuleFlag(self.raw, key.as_ptr().cast(), key.len()) }.is_null()
    }

    /// Removes the variables and types from the debug information, unless that would spoil its lines.
    pub fn keep_only_lines(&mut self) -> Result<(), Error> {
        // The pass drops the scopes that say so where a function includes a file.
        if self.functions().any(Value::spans_files) {
            return Ok(());
        }
        // The pass would describe a declaration as if it were a definition, which is invalid.
        for function in self.functions().filter(|function| function.is_declaration()) {
            // SAFETY: the function is live, and null means none.
            unsafe { LLVMSetSubprogram(function.raw(), null_mut()) };
        }
        self.run_passes("strip-nonlinetable-debuginfo", None)
    }

    /// Describes a function that has no source, so that what is inlined into it keeps its frames.
    pub fn describe(&self, function: Value<'_>, name: &str) {
        let (text, len) = (name.as_ptr().cast(), name.len());
        // SAFETY: the module and the function are live, and the builder copies the strings.
        unsafe {
            if !LLVMGetSubprogram(function.raw()).is_null() {
                return;
            }
            let builder = LLVMCreateDIBuilder(self.raw);
            let (file, none) =
                (LLVMDIBuilderCreateFile(builder, c"<kernel>".as_ptr(), 8, text, 0), text);
            let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC_plus_plus_14;
            let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindFull;
            LLVMDIBuilderCreateCompileUnit(
                builder, language, file, none, 0, 0, none, 0, 0, none, 0, kind, 0, 0, 0, none, 0,
                none, 0,
            );
            let ty =
                LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, LLVMDIFlagZero);
            let own = LLVMDIBuilderCreateFunction(
                builder,
                file,
                text,
                len,
                none,
                0,
                file,
                0,
                ty,
                0,
                1,
                0,
                LLVMDIFlagZero,
                0,
            );
            LLVMSetSubprogram(function.raw(), own);
            let start = LLVMDIBuilderCreateDebugLocation(function.context(), 0, 0, own, null_mut());
            function.instructions().for_each(|inst| LLVMInstructionSetDebugLoc(inst.raw(), start));
            LLVMDIBuilderFinalize(builder);
            LLVMDisposeDIBuilder(builder);
            // gdb misses the members of a type from another unit, so it joins that of what it calls.
            let callees = function.instructions().filter_map(Value::callee);
            let called = callees.map(|it| LLVMGetSubprogram(it.raw())).find(|it| !it.is_null());
            if let Some(unit) = called.and_then(|called| function.scope_operand(called, UNIT)) {
                let own = LLVMMetadataAsValue(function.context(), own);
                LLVMReplaceMDNodeOperandWith(own, UNIT as u32, LLVMValueAsMetadata(unit.0));
            }
        }
    }
}

impl<'c> Value<'c> {
    /// Whether some code of a function comes from another file than the function does.
    fn spans_files(self) -> bool {
        // SAFETY: the function is live, and so are its description and its locations.
        unsafe {
            let own = LLVMGetSubprogram(self.raw());
            let mut locations = self.instructions().filter_map(|inst| inst.locations().last());
            let file = |location| LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
            !own.is_null() && locations.any(|location| file(location) != LLVMDIScopeGetFile(own))
        }
    }

    /// # Safety
    /// The scope is live, and of this value's context.
    unsafe fn scope_operand(self, scope: LLVMMetadataRef, index: usize) -> Option<Self> {
        // SAFETY: by the caller, and the vector has room for the operands.
        unsafe {
            let node = LLVMMetadataAsValue(self.context(), scope);
            let mut operands = vec![null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            Self::optional(*operands.get(index)?)
        }
    }

    /// The name of the function of each of [`Self::source_frames`].
    pub fn source_functions(self) -> impl Iterator<Item = String> {
        // SAFETY: a location's scope is a function, or a block within a scope.
        let name = move |location| unsafe {
            let mut scope = LLVMDILocationGetScope(location);
            while !matches!(
                LLVMGetMetadataKind(scope),
                LLVMMetadataKind::LLVMDISubprogramMetadataKind
            ) {
                scope = LLVMValueAsMetadata(self.scope_operand(scope, OUTER_SCOPE)?.0);
            }
            self.scope_operand(scope, NAME)?.as_string()
        };
        self.locations().map(move |location| name(location).unwrap_or_default())
    }

    /// The addresses of the variables that are declared just before an instruction, each with its place.
    pub fn declared_variables(self) -> impl Iterator<Item = (Self, SourceFrame<'c>)> {
        // SAFETY: the instruction and its records are live, and the context keeps their locations.
        unsafe {
            let records = chain(LLVMGetFirstDbgRecord(self.raw()), |it| LLVMGetNextDbgRecord(it));
            let is_declaration = |&record: &LLVMDbgRecordRef| {
                matches!(
                    LLVMDbgRecordGetKind(record),
                    llvm_sys::LLVMDbgRecordKind::LLVMDbgRecordDeclare
                )
            };
            records.filter(is_declaration).filter_map(|record| {
                let address = Self::optional(LLVMDbgVariableRecordGetValue(record, 0))?;
                Some((address, SourceFrame::at(LLVMDbgRecordGetDebugLoc(record))))
            })
        }
    }
}
