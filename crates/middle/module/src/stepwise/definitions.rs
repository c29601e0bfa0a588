//! The text of the functions that a stepwise kernel calls, and of the one that calls it.

use std::fmt::Write;
use std::mem::offset_of;

use lockstep_ir::{BinaryOp, Service, UnaryOp};
use lockstep_llvm::{Builder, Module, TypeKind, Value};

use super::{START, Stop, WORK_ITEM, WorkItem};
use crate::vocabulary::Builtin;
use crate::{ParamKind, Signature};

/// The debug information of [`WorkItem`], without what only the code needs.
const DESCRIPTION: &str = r#"
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug, nameTableKind: None, globals: !{!3})
!2 = !DIFile(filename: "<work-item>", directory: "")
!3 = !DIGlobalVariableExpression(var: !4, expr: !DIExpression())
!4 = distinct !DIGlobalVariable(name: "work_item", scope: !1, file: !2, type: !5, isLocal: IS_LOCAL, isDefinition: true)
!5 = !DICompositeType(tag: DW_TAG_structure_type, size: 640, elements: !{!8, !9, !10, !11})
!6 = !DIBasicType(name: "unsigned long", size: 64, encoding: DW_ATE_unsigned)
!7 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 192, elements: !{!DISubrange(count: 3)})
!8 = !DIDerivedType(tag: DW_TAG_member, name: "global_id", baseType: !7, size: 192)
!9 = !DIDerivedType(tag: DW_TAG_member, name: "local_id", baseType: !7, size: 192, offset: 192)
!10 = !DIDerivedType(tag: DW_TAG_member, name: "group_id", baseType: !7, size: 192, offset: 384)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "local_linear_id", baseType: !6, size: 64, offset: 576)
"#;

pub struct Definitions<'c> {
    module: &'c Module<'c>,
    text: String,
    stops: Vec<Stop>,
}

impl<'c> Definitions<'c> {
    pub fn new(module: &'c Module<'c>) -> Self {
        Self { module, text: String::new(), stops: Vec::new() }
    }

    /// Adds a call that stops.
    pub fn stop_before(&mut self, inst: Value<'c>, stop: Stop) {
        let name = format!("lockstep.stop.{}", self.stops.len());
        let function = self.module.declare(&name, self.module.context().void().function(&[]));
        Builder::before(inst).call(function, &[]);
        self.define_stop(function, stop);
    }

    /// Barriers and collectives are defined with their ranks.
    pub fn define(&mut self, function: Value<'c>, builtin: Builtin) {
        let result = function.content_type().result();
        let body = match builtin {
            Builtin::Barrier(..) | Builtin::Collective(..) => return,
            Builtin::Query(query) => return self.define_stop(function, Stop::Query(query)),
            Builtin::Host(service) => return self.define_stop(function, Stop::Host(service)),
            Builtin::AddressSpace => {
                return self.define_stop(function, Stop::Host(Service::AddressSpace));
            }
            // An image is the address of its descriptor, and a sampler has its mode for an address.
            Builtin::Descriptor => format!("%result = addrspacecast ptr %p0 to {result}"),
            Builtin::SamplerMode => "%result = ptrtoint ptr %p0 to i64".into(),
            Builtin::Sampler => "%result = inttoptr i32 %p0 to ptr".into(),
            Builtin::Unary(UnaryOp::EstimatedRoot) => {
                "%result = call float @llvm.sqrt(float %p0)".into()
            }
            Builtin::Unary(UnaryOp::EstimatedInverseRoot) => {
                "%root = call float @llvm.sqrt(float %p0)\n%result = fdiv float 1.0, %root".into()
            }
            Builtin::Binary(BinaryOp::EstimatedQuotient) => {
                format!("%result = fdiv {result} %p0, %p1")
            }
            // The library calls the rest only where a processor has them.
            _ => return self.add(function, "unreachable"),
        };
        self.add(function, &format!("{body}\nret {result} %result"));
    }

    /// Its operands and its result travel as the low bits of words.
    pub fn define_stop(&mut self, function: Value<'c>, stop: Stop) {
        let (mut body, mut words) = (String::new(), ["0".to_owned(), "0".to_owned()]);
        for (index, ty) in function.params().map(Value::ty).enumerate() {
            words[index] = format!("%word{index}");
            // Writing to a string cannot fail.
            let _ = match ty.kind() {
                TypeKind::Int(64) => writeln!(body, "%word{index} = or i64 %p{index}, 0"),
                TypeKind::Int(_) => writeln!(body, "%word{index} = zext {ty} %p{index} to i64"),
                TypeKind::Float(64) => {
                    writeln!(body, "%word{index} = bitcast {ty} %p{index} to i64")
                }
                TypeKind::Float(bits) => writeln!(
                    body,
                    "%bits{index} = bitcast {ty} %p{index} to i{bits}\n%word{index} = zext i{bits} %bits{index} to i64"
                ),
                _ => writeln!(body, "%word{index} = ptrtoint {ty} %p{index} to i64"),
            };
        }
        for (name, offset) in
            [("function", offset_of!(WorkItem, function)), ("state", offset_of!(WorkItem, state))]
        {
            let _ = writeln!(
                body,
                "%{name} = load ptr, ptr getelementptr (i8, ptr @{WORK_ITEM}, i64 {offset})"
            );
        }
        let ([first, second], number) = (words, self.stops.len());
        let _ = writeln!(
            body,
            "%answer = call i64 %function(ptr %state, i64 {number}, i64 {first}, i64 {second})"
        );
        let ty = function.content_type().result();
        body += &match ty.kind() {
            TypeKind::Int(64) | TypeKind::Float(64) => {
                format!("%result = bitcast i64 %answer to {ty}\nret {ty} %result")
            }
            TypeKind::Int(bits) | TypeKind::Float(bits) => {
                format!(
                    "%low = trunc i64 %answer to i{bits}\n%result = bitcast i{bits} %low to {ty}\nret {ty} %result"
                )
            }
            _ => "ret void".into(),
        };
        self.stops.push(stop);
        self.add(function, &body);
    }

    fn add(&mut self, function: Value<'c>, body: &str) {
        // It is no longer pure, if it seemed so.
        function.clear_attributes(lockstep_llvm::Slot::Function);
        let params: Vec<_> = function
            .params()
            .enumerate()
            .map(|(index, it)| format!("{} %p{index}", it.ty()))
            .collect();
        let (result, name, params) =
            (function.content_type().result(), function.name(), params.join(", "));
        let _ = writeln!(self.text, "define {result} @\"{name}\"({params}) uwtable {{\n{body}\n}}");
    }

    /// The function that reads the kernel's arguments from their block, and calls it.
    pub fn start(&self, kernel: Value<'c>, signature: &Signature) -> String {
        let (mut body, mut types, mut arguments) = (String::new(), Vec::new(), Vec::new());
        for ((index, value), param) in (0..).zip(kernel.params()).zip(&signature.params) {
            let (ty, place) = (value.ty(), format!("%place{index}"));
            let _ =
                writeln!(body, "{place} = getelementptr i8, ptr %arguments, i64 {}", param.offset);
            let pointer = |address: &str| match ty.kind() {
                TypeKind::Pointer(1..) => format!("addrspacecast ptr {address} to {ty}"),
                _ => format!("bitcast ptr {address} to ptr"),
            };
            let read = match param.kind {
                ParamKind::Local => {
                    let _ = writeln!(body, "%offset{index} = load i64, ptr {place}, align 1");
                    let _ = writeln!(
                        body,
                        "%local{index} = getelementptr i8, ptr %locals, i64 %offset{index}"
                    );
                    pointer(&format!("%local{index}"))
                }
                kind if kind == ParamKind::Image || kernel.by_value_type(index).is_some() => {
                    pointer(&place)
                }
                _ => format!("load {ty}, ptr {place}, align 1"),
            };
            let _ = writeln!(body, "%argument{index} = {read}");
            types.push(ty.to_string());
            arguments.push(format!("{ty} %argument{index}"));
        }
        let (name, types, arguments) = (kernel.name(), types.join(", "), arguments.join(", "));
        format!(
            "declare void @\"{name}\"({types})\n\
             define void @{START}(ptr %arguments, ptr %locals) uwtable {{\n\
             {body}call void @\"{name}\"({arguments})\nret void\n}}\n"
        )
    }

    pub fn finish(self) -> (String, Vec<Stop>) {
        (work_item_text(false) + self.text.as_str(), self.stops)
    }
}

/// A module that defines [`WORK_ITEM`]. A debugger takes a local one only for want of another.
pub fn work_item_text(is_local: bool) -> String {
    let size = size_of::<WorkItem>();
    let description = DESCRIPTION.replace("IS_LOCAL", &is_local.to_string());
    format!(
        "@{WORK_ITEM} = global [{size} x i8] zeroinitializer, align 8, !dbg !3\n{description}\n"
    )
}
