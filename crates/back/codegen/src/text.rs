//! Writes a group function as LLVM IR.
//!
//! The kernel IR has a result for every input, so whatever is undefined in LLVM is guarded here.

mod arithmetic;
mod avx512;
pub mod denormals;
pub mod gpu;
mod lines;
mod memory;
mod operand;

use std::cmp::Ordering;
use std::fmt::{Arguments, Display, Write};

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Cfg, Edge, Function, Kernel, Op, Storage, Terminator, Type, Value};

use self::operand::{Escaped, Operand, Ty};
use crate::Target;
use crate::gpu::GpuTarget;

/// LLVM would otherwise split 512-bit vectors on the processors where it distrusts them.
const ATTRIBUTES: &str = r#"nounwind uwtable "min-legal-vector-width"="512" "prefer-vector-width"="512"
    "no-builtins""#;

/// A constant that is only read as `volatile`.
const HIDDEN_ZERO: &str = "@hidden_zero";

const RARELY: &str = r#", !prof !{!"branch_weights", i32 1, i32 2000}"#;
const MOSTLY: &str = r#", !prof !{!"branch_weights", i32 2000, i32 1}"#;
/// What is known of the context, the scratch memory and the range of groups.
const PARAMETERS: [&str; 4] =
    ["ptr noalias readonly dereferenceable(128)", "ptr noalias align 128", "i64", "i64"];

struct Writer<'f> {
    function: &'f Function,
    out: String,
    temporaries: u32,
    has_avx512: bool,
    gpu: Option<GpuTarget>,
    flushes_denormals: bool,
    /// How many files the kernel has, if its lines are to be written.
    files: Option<usize>,
}

/// A module that defines `function` as `symbol`, with the constants that it names.
pub fn module(kernel: &Kernel, function: &Function, symbol: &str, target: &Target) -> String {
    let files = (!kernel.calls.is_empty()).then(|| kernel.files.len());
    let mut writer = Writer { has_avx512: target.has_avx512(), files, ..Writer::new(function) };
    for (object, data) in &kernel.objects {
        if let Storage::Constant(bytes) = &data.storage {
            let (len, align) = (bytes.len(), data.align);
            writer.line(format_args!(
                "@{object} = private constant [{len} x i8] c\"{}\", align {align}",
                Escaped(bytes)
            ));
        }
    }
    writer.line(format_args!("{HIDDEN_ZERO} = private constant i64 0"));
    let params = function[Function::ENTRY].params.iter().zip(PARAMETERS);
    let params: Vec<String> = params.map(|(param, ty)| format!("{ty} %{param}")).collect();
    let (name, params) = (Escaped(symbol.as_bytes()).to_string(), params.join(", "));
    if kernel.flushes_denormals {
        let (inner, is_arm) = (format!("{name}.flushing"), target.is_arm());
        writer.line(format_args!("{}", denormals::wrapper(&name, &inner, is_arm)));
        writer.line(format_args!("define internal void @\"{inner}\"({params}) {ATTRIBUTES}"));
        writer.line(format_args!("{}", denormals::ATTRIBUTES));
    } else {
        writer.line(format_args!("define void @\"{name}\"({params}) {ATTRIBUTES}"));
    }
    let attachment = files.map_or("", |_| lines::ATTACHMENT);
    writer.line(format_args!("\"target-cpu\"=\"{}\" {attachment} {{", target.cpu()));
    writer.blocks();
    writer.line(format_args!("}}"));
    writer.out.extend(files.map(|_| lines::metadata(kernel)));
    writer.out
}

/// Whether both edges of a branch lead to one block, whose phis could not tell them apart.
fn has_twin_edges(terminator: &Terminator) -> bool {
    matches!(terminator, Terminator::Branch(_, [a, b]) if a.target == b.target)
}

impl<'f> Writer<'f> {
    fn new(function: &'f Function) -> Self {
        Self {
            function,
            out: String::new(),
            temporaries: 0,
            has_avx512: false,
            gpu: None,
            flushes_denormals: false,
            files: None,
        }
    }

    fn line(&mut self, text: Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.out, "{text}");
    }

    fn operand(&self, value: Value) -> Operand<'f> {
        Operand::of(self.function, value)
    }

    /// Appends an instruction whose result has no name in the kernel IR.
    fn temporary(&mut self, ty: Type, instruction: Arguments) -> Operand<'f> {
        self.temporaries += 1;
        let result = Operand::Temporary(ty, self.temporaries);
        self.line(format_args!("{} = {instruction}", result.bare()));
        result
    }

    /// Appends the instruction that gives `value`.
    fn define(&mut self, value: Value, instruction: impl Display) {
        match self.function[value].ty {
            Type::VOID => self.line(format_args!("{instruction}")),
            _ => self.line(format_args!("%{value} = {instruction}")),
        }
    }

    fn blocks(&mut self) {
        let function = self.function;
        let order = Cfg::new(function).order;
        let mut incoming = SecondaryMap::<Block, Vec<(String, &Edge)>>::new();
        for &block in &order {
            let terminator = &function[block].terminator;
            for (edge, index) in terminator.edges().iter().zip(0..) {
                let suffix = if index == 1 && has_twin_edges(terminator) { ".twin" } else { "" };
                incoming[edge.target].push((format!("{block}{suffix}"), edge));
            }
        }
        for &block in &order {
            self.line(format_args!("{block}:"));
            let params = function[block].params.iter().filter(|_| block != Function::ENTRY);
            for (index, &param) in params.enumerate() {
                let source = |(from, edge): &(String, &Edge)| {
                    format!("[{}, %{from}]", self.operand(edge.args[index]).bare())
                };
                let sources: Vec<String> = incoming[block].iter().map(source).collect();
                let ty = Ty(function[param].ty);
                self.define(param, format_args!("phi {ty} {}", sources.join(", ")));
            }
            for &value in &function[block].insts {
                let start = self.out.len();
                self.instruction(value);
                self.locate(start, value);
            }
            self.terminator(block);
        }
    }

    /// Gives the text from `start` on the place of a value.
    fn locate(&mut self, start: usize, value: Value) {
        let place = self.files.zip(self.function[value].location);
        if let Some(suffix) = place.and_then(|(files, location)| lines::suffix(files, location)) {
            let text = self.out.split_off(start);
            text.lines().for_each(|line| self.line(format_args!("{line}{suffix}")));
        }
    }

    fn terminator(&mut self, block: Block) {
        match &self.function[block].terminator {
            Terminator::Return => self.line(format_args!("ret void")),
            Terminator::Jump(edge) => self.line(format_args!("br label %{}", edge.target)),
            terminator @ Terminator::Branch(condition, [then, otherwise]) => {
                let (condition, then, otherwise) =
                    (self.operand(*condition), then.target, otherwise.target);
                if has_twin_edges(terminator) {
                    self.line(format_args!("br {condition}, label %{then}, label %{block}.twin"));
                    self.line(format_args!("{block}.twin:\nbr label %{otherwise}"));
                } else {
                    let odds = match self.function[then].odds.cmp(&self.function[otherwise].odds) {
                        Ordering::Greater => RARELY,
                        Ordering::Less => MOSTLY,
                        Ordering::Equal => "",
                    };
                    self.line(format_args!(
                        "br {condition}, label %{then}, label %{otherwise}{odds}"
                    ));
                }
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        let inst = &self.function[value];
        let args: Vec<Operand> = inst.args.iter().map(|&arg| self.operand(arg)).collect();
        let ty = Ty(inst.ty);
        match inst.op {
            _ if self.operand(value).is_literal() || self.gpu_instruction(value, &args) => {}
            Op::Unary(op) => self.unary(value, op, args[0]),
            Op::Binary(op) => self.binary(value, op, args[0], args[1]),
            Op::Ternary(op) => self.ternary(value, op, &args),
            Op::Compare(predicate) => self.compare(value, predicate, args[0], args[1]),
            Op::Cast(op) => self.cast(value, op, args[0]),
            Op::Permute => self.permute(value, &args),
            Op::Reduce(op) => self.reduce(value, op, args[0]),
            Op::Select => {
                let otherwise = self.apart_from_nan_test(value, args[2]);
                self.define(value, format_args!("select {}, {}, {otherwise}", args[0], args[1]));
            }
            Op::PtrAdd => {
                self.define(value, format_args!("getelementptr i8, {}, {}", args[0], args[1]));
            }
            Op::Build | Op::Splat | Op::Extract | Op::Insert | Op::Shuffle(_) => {
                self.rearrange(value, &args);
            }
            Op::Load(access)
            | Op::Store(access)
            | Op::StreamStore(access)
            | Op::MaskedLoad(access)
            | Op::MaskedStore(access)
            | Op::Gather(access)
            | Op::Scatter(access) => self.access(value, access, &args),
            Op::Atomic(op, _, ordering, scope) => self.atomic(value, op, ordering, scope, &args),
            Op::Prefetch | Op::Claim => self.prefetch(args[0], args[1], inst.op == Op::Claim),
            Op::Fence(scope, ordering) => self.fence(ordering, scope),
            Op::Call => {
                let passed: Vec<String> = args[1..].iter().map(Operand::to_string).collect();
                let (callee, passed) = (args[0].bare(), passed.join(", "));
                self.define(value, format_args!("call {ty} {callee}({passed})"));
            }
            ref op => unreachable!("the vectorizer leaves no {op:?}"),
        }
    }

    fn permute(&mut self, value: Value, args: &[Operand<'f>]) {
        let (ty, indices) = (self.function[value].ty, args[2]);
        let kind = if ty.is_float() { "ps" } else { "d" };
        if ty.len == 16 {
            let name = format!("x86.avx512.vpermi2var.{kind}.512");
            return self.intrinsic(value, &name, &[args[0], indices, args[1]]);
        }
        // AVX2 takes one vector at a time.
        let [low, high] = [args[0], args[1]].map(|source| {
            let call =
                format_args!("call {} @llvm.x86.avx2.perm{kind}({source}, {indices})", Ty(ty));
            self.temporary(ty, call)
        });
        let [shift, zero] = [28, 0].map(|bits| Operand::Constant(indices.ty(), bits).bare());
        let on_top = self.temporary(indices.ty(), format_args!("shl {indices}, {shift}"));
        let is_high =
            self.temporary(Type::BOOL.with_len(ty.len), format_args!("icmp slt {on_top}, {zero}"));
        self.define(value, format_args!("select {is_high}, {high}, {low}"));
    }

    /// The operations that move elements about.
    fn rearrange(&mut self, value: Value, args: &[Operand<'f>]) {
        let inst = &self.function[value];
        let (ty, nothing) = (inst.ty, Operand::Poison(inst.ty));
        match &inst.op {
            Op::Build => {
                let mut vector = nothing;
                for (index, element) in args.iter().enumerate() {
                    let insertion = format_args!("insertelement {vector}, {element}, i32 {index}");
                    if index + 1 == args.len() {
                        self.define(value, insertion);
                    } else {
                        vector = self.temporary(ty, insertion);
                    }
                }
            }
            Op::Splat => {
                let first =
                    self.temporary(ty, format_args!("insertelement {nothing}, {}, i32 0", args[0]));
                let picks = Operand::Constant(Type::I32.with_len(ty.len), 0);
                self.define(value, format_args!("shufflevector {first}, {nothing}, {picks}"));
            }
            Op::Extract => {
                let index = self.modulo(args[1], args[0].ty().len);
                self.define(value, format_args!("extractelement {}, {index}", args[0]));
            }
            Op::Insert => {
                let index = self.modulo(args[2], ty.len);
                self.define(value, format_args!("insertelement {}, {}, {index}", args[0], args[1]));
            }
            Op::Shuffle(picks) if picks.len() == 1 => {
                let len = args[0].ty().len;
                let (source, index) = (args[(picks[0] / len) as usize], picks[0] % len);
                self.define(value, format_args!("extractelement {source}, i32 {index}"));
            }
            Op::Shuffle(picks) => {
                let picks: Vec<String> = picks.iter().map(|pick| format!("i32 {pick}")).collect();
                let (x, y, len, picks) = (args[0], args[1], ty.len, picks.join(", "));
                self.define(value, format_args!("shufflevector {x}, {y}, <{len} x i32> <{picks}>"));
            }
            op => unreachable!("{op:?} moves no elements"),
        }
    }
}
