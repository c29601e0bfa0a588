//! Writes a thread function as LLVM IR: its memory, and the operations that are a GPU's own.
//!
//! Every pointer is generic. LLVM infers the address spaces from where they start.

mod float_sum;

use std::fmt::Write;

use lockstep_ir::{
    AtomicOp, BinaryOp, Collective, Function, Op, Query, Scope, Service, Space, Type, UnaryOp,
    Value,
};
use lockstep_simt::{Memory, ThreadFunction};

use super::Writer;
use super::operand::{Escaped, Operand, Ty};
use crate::gpu::{GpuSpec, GpuTarget, Vendor};

/// The function that does the work of one group.
const TURN: &str = "lockstep.turn";
/// Without these, a kernel would ask AMD's loader for hidden arguments and services.
const AMD_UNUSED: &str = r#""amdgpu-no-implicitarg-ptr" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id""#;

/// A module that defines the function as the kernel `symbol`.
pub(crate) fn module(
    thread: &ThreadFunction,
    symbol: &str,
    target: &GpuTarget,
    spec: &GpuSpec,
    flushes_denormals: bool,
) -> String {
    let is_amd = target.vendor() == Vendor::Amd;
    let (mut globals, mut parameter, mut prologue) = (String::new(), String::new(), String::new());
    for (value, memory) in thread.function[Function::ENTRY].params.iter().zip(&thread.memories) {
        let name = format!("\"{symbol}${value}\"");
        let (space, start) = match memory {
            Memory::Parameters { size } => {
                parameter = match is_amd {
                    true => format!("ptr addrspace(4) byref([{size} x i8]) align 16"),
                    false => {
                        format!("ptr byval([{size} x i8]) align 16 \"nvvm.grid_constant\"")
                    }
                };
                (if is_amd { 4 } else { 0 }, "%parameter".into())
            }
            Memory::Private { size, align } => {
                let space = if is_amd { 5 } else { 0 };
                prologue +=
                    &format!("%{name} = alloca [{size} x i8], align {align}, addrspace({space})\n");
                (space, format!("%{name}"))
            }
            Memory::Local { size, align } => {
                globals += &format!(
                    "@{name} = internal addrspace(3) global [{size} x i8] undef, align {align}\n"
                );
                (3, format!("@{name}"))
            }
            Memory::Launched { align } => {
                globals +=
                    &format!("@{name} = external addrspace(3) global [0 x i8], align {align}\n");
                (3, format!("@{name}"))
            }
            Memory::Constant { bytes, align } => {
                let (len, bytes) = (bytes.len(), Escaped(bytes));
                globals += &format!(
                    "@{name} = internal addrspace(1) constant [{len} x i8] c\"{bytes}\", align {align}\n"
                );
                (1, format!("@{name}"))
            }
        };
        let cast = if space == 0 { "bitcast" } else { "addrspacecast" };
        // Writing to a string cannot fail.
        let _ = writeln!(prologue, "%{value} = {cast} ptr addrspace({space}) {start} to ptr");
    }

    let mut writer =
        Writer { gpu: Some(*target), flushes_denormals, ..Writer::new(&thread.function) };
    writer.line(format_args!(
        "target datalayout = \"{}\"\n{globals}",
        if is_amd { "A5" } else { "" }
    ));
    let denormals = if flushes_denormals {
        r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#
    } else {
        ""
    };
    let common = format!("convergent nounwind \"no-builtins\" {denormals}");
    let plain = if is_amd { "ptr addrspace(4)" } else { "ptr" };
    writer.line(format_args!(
        "define internal void @{TURN}({plain} %parameter, i32 %group) alwaysinline {common} {{"
    ));
    writer.line(format_args!("{prologue}br label %{}", Function::ENTRY));
    writer.blocks();
    let convention = if is_amd { "amdgpu_kernel" } else { "ptx_kernel" };
    let (bounds, turns) = (bounds(spec, target), turns(spec, target, plain));
    writer.line(format_args!("}}\ndefine {convention} void @\"{symbol}\"({parameter} %parameter) {common} {bounds} {{\n{turns}}}"));
    if !is_amd {
        writer.out.extend([Scope::Group, Scope::Device, Scope::System].map(float_sum::definition));
    }
    writer.out
}

/// What the code says of its launches. The driver refuses others, and gives registers accordingly.
fn bounds(spec: &GpuSpec, target: &GpuTarget) -> String {
    let (most, size) = (spec.max_items, spec.facts.local_size);
    let registers = if spec.style.is_roomy { r#""nvvm.minctasm"="1""# } else { "" };
    match (target.vendor(), size) {
        (Vendor::Nvidia, Some([x, y, z])) => format!(r#""nvvm.reqntid"="{x},{y},{z}" {registers}"#),
        (Vendor::Nvidia, None) => format!(r#""nvvm.maxntid"="{most}" {registers}"#),
        (Vendor::Amd, Some([x, y, z])) => format!(
            r#"{AMD_UNUSED} "amdgpu-flat-work-group-size"="{most},{most}" !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}"#
        ),
        (Vendor::Amd, None) => format!(r#"{AMD_UNUSED} "amdgpu-flat-work-group-size"="1,{most}""#),
    }
}

/// The kernel's body: a call for each group that one of the hardware's stands for.
fn turns(spec: &GpuSpec, target: &GpuTarget, pointer: &str) -> String {
    let id = match target.vendor() {
        Vendor::Nvidia => "nvvm.read.ptx.sreg.ctaid.x",
        Vendor::Amd => "amdgcn.workgroup.id.x",
    };
    let mut text = format!("%first = call i32 @llvm.{id}()\n");
    let (groups, turns) = (spec.groups_along_rows().unwrap_or(0), u64::from(spec.style.turns));
    for turn in 0..turns {
        let _ = writeln!(
            text,
            "%group{turn} = add nuw nsw i32 %first, {}",
            turn * groups.div_ceil(turns)
        );
        if turn + 1 == turns && !groups.is_multiple_of(turns) {
            let _ = writeln!(text, "%is_inside = icmp ult i32 %group{turn}, {groups}");
            text += "br i1 %is_inside, label %last, label %end\nend:\nret void\nlast:\n";
        }
        let _ = writeln!(text, "call void @{TURN}({pointer} %parameter, i32 %group{turn})");
    }
    text + "ret void\n"
}

impl<'f> Writer<'f> {
    /// Writes an instruction if a GPU has its own form of it, and says whether it did.
    pub(super) fn gpu_instruction(&mut self, value: Value, args: &[Operand<'f>]) -> bool {
        let Some(target) = self.gpu else { return false };
        if self.function[value].op == Op::Query(Query::GroupId(0)) {
            self.define(value, format_args!("or i32 %group, 0"));
            return true;
        }
        match target.vendor() {
            Vendor::Nvidia => self.nvidia(value, args),
            Vendor::Amd => self.amd(value, args),
        }
    }

    /// What follows an atomic or a fence of this scope.
    pub(super) fn sync_scope(&self, scope: Scope) -> &'static str {
        match (self.gpu.map(|target| target.vendor()), scope) {
            (None, _) | (_, Scope::System) => "",
            (Some(Vendor::Nvidia), Scope::Device) => "syncscope(\"device\") ",
            (Some(Vendor::Nvidia), _) => "syncscope(\"block\") ",
            (Some(Vendor::Amd), Scope::Device) => "syncscope(\"agent\") ",
            (Some(Vendor::Amd), _) => "syncscope(\"workgroup\") ",
        }
    }

    fn nvidia(&mut self, value: Value, args: &[Operand<'f>]) -> bool {
        let inst = &self.function[value];
        let word = |number| Operand::Constant(Type::I32, number);
        match inst.op {
            Op::Query(query) => {
                let name = register(query, ["tid", "ctaid"]);
                self.intrinsic(value, &format!("nvvm.read.ptx.sreg.{name}"), &[]);
            }
            Op::Barrier(Scope::SubGroup, _) => self.intrinsic(value, "nvvm.bar.warp.sync", args),
            Op::Barrier(..) => {
                self.intrinsic(value, "nvvm.barrier.cta.sync.aligned.all", &[word(0)]);
            }
            Op::Collective(_, Collective::Shuffle, _) => {
                let operands = [args[2], args[0], args[1], word(31)];
                self.intrinsic(value, "nvvm.shfl.sync.idx.i32", &operands);
            }
            Op::Collective(_, Collective::TileProduct, _) => self.tile_product(value, args),
            Op::Collective(_, Collective::Reduce(op), _) => {
                let name = super::arithmetic::name_of(op).trim_start_matches('s');
                self.intrinsic(value, &format!("nvvm.redux.sync.{name}"), args);
            }
            Op::Collective(..) => {
                self.intrinsic(value, "nvvm.vote.ballot.sync", &[args[1], args[0]])
            }
            Op::Host(Service::AddressSpace) => {
                self.address_space(value, args[0], ["nvvm.isspacep.local", "nvvm.isspacep.shared"]);
            }
            Op::Unary(UnaryOp::Exp2) => self.intrinsic(value, "nvvm.ex2.approx.f32", args),
            Op::Unary(UnaryOp::Log2) => self.intrinsic(value, "nvvm.lg2.approx.f", args),
            Op::Unary(UnaryOp::Sin) => self.intrinsic(value, "nvvm.sin.approx.f", args),
            Op::Unary(UnaryOp::Cos) => self.intrinsic(value, "nvvm.cos.approx.f", args),
            Op::Atomic(AtomicOp::Update(BinaryOp::FAdd), space, _, scope)
                if inst.ty == Type::F32 && space != Space::Local && !self.flushes_denormals =>
            {
                let name = float_sum::name(scope);
                self.define(value, format_args!("call float @{name}({}, {})", args[0], args[1]));
            }
            Op::Atomic(op, .., Scope::System) => return self.system_atomic(value, op, args),
            Op::Unary(UnaryOp::EstimatedRoot) => self.intrinsic(value, "nvvm.sqrt.approx.f", args),
            Op::Unary(UnaryOp::EstimatedInverseRoot) => {
                self.intrinsic(value, "nvvm.rsqrt.approx.f", args);
            }
            Op::Binary(BinaryOp::EstimatedQuotient) => self.intrinsic(value, "nvvm.div.full", args),
            _ => return false,
        }
        true
    }

    /// The instruction gives all four words. It is pure, so LLVM merges the copies for each.
    fn tile_product(&mut self, value: Value, args: &[Operand<'f>]) {
        let Operand::Constant(_, form) = args[0] else {
            unreachable!("the header's forms are constant")
        };
        let (depth, sum, factors) = [
            (16, "f32", "f16.f16"),
            (16, "f32", "bf16.bf16"),
            (8, "f32", "tf32.tf32"),
            (32, "s32", "s8.s8"),
            (32, "s32", "s8.u8"),
            (32, "s32", "u8.s8"),
            (32, "s32", "u8.u8"),
        ][form as usize / 4];
        let name = format!("mma.sync.aligned.m16n8k{depth}.row.col.{sum}.{factors}.{sum}");
        let text =
            format!("{name} {{$0,$1,$2,$3}}, {{$4,$5,$6,$7}}, {{$8,$9}}, {{$10,$11,$12,$13}};");
        let operands: Vec<_> = args[1..=10].iter().map(Operand::to_string).collect();
        let (all, operands, registers) =
            ("{i32, i32, i32, i32}", operands.join(", "), ",r".repeat(10));
        let call = format!(
            "call {all} asm \"{text}\", \"=r,=r,=r,=r{registers}\"({operands}) convergent nounwind willreturn memory(none)"
        );
        let words = self.temporary(Type::I32, format_args!("{call}")).bare();
        self.define(value, format_args!("extractvalue {all} {words}, {}", form % 4));
    }

    /// LLVM would give a read-modify-write the device's scope. For the forms that are left out
    /// here it writes a loop of exchanges, which do keep theirs.
    fn system_atomic(&mut self, value: Value, op: AtomicOp, args: &[Operand<'f>]) -> bool {
        let ty = self.function[value].ty;
        let name = match op {
            _ if ty.bits() < 32 && op != AtomicOp::Update(BinaryOp::FAdd) => return false,
            AtomicOp::Exchange => "exch.b",
            AtomicOp::Update(BinaryOp::Add) => "add.u",
            AtomicOp::Update(BinaryOp::FAdd) if ty == Type::F16 => "add.noftz.f",
            AtomicOp::Update(BinaryOp::FAdd) => "add.f",
            AtomicOp::Update(BinaryOp::And) => "and.b",
            AtomicOp::Update(BinaryOp::Or) => "or.b",
            AtomicOp::Update(BinaryOp::Xor) => "xor.b",
            AtomicOp::Update(BinaryOp::SMin) => "min.s",
            AtomicOp::Update(BinaryOp::SMax) => "max.s",
            AtomicOp::Update(BinaryOp::UMin) => "min.u",
            AtomicOp::Update(BinaryOp::UMax) => "max.u",
            _ => return false,
        };
        let class = ["h", "r", "l"][ty.bits().ilog2() as usize - 4];
        let text = format!("atom.relaxed.sys.{name}{} $0, [$1], $2;", ty.bits());
        let call =
            format!("\"{text}\", \"={class},l,{class},~{{memory}}\"({}, {})", args[0], args[1]);
        self.define(value, format_args!("call {} asm sideeffect {call}", Ty(ty)));
        true
    }

    fn amd(&mut self, value: Value, args: &[Operand<'f>]) -> bool {
        match self.function[value].op {
            Op::Query(query) => {
                let name = register(query, ["workitem.id", "workgroup.id"]);
                self.intrinsic(value, &format!("amdgcn.{name}"), &[]);
            }
            Op::Barrier(scope, _) => {
                let (scope, name) =
                    if scope == Scope::Group { ("workgroup", "s") } else { ("wavefront", "wave") };
                self.line(format_args!("fence syncscope(\"{scope}\") release"));
                self.intrinsic(value, &format!("amdgcn.{name}.barrier"), &[]);
                self.line(format_args!("fence syncscope(\"{scope}\") acquire"));
            }
            Op::Collective(_, Collective::Shuffle, _) => {
                let address = self.temporary(Type::I32, format_args!("shl {}, 2", args[1]));
                self.intrinsic(value, "amdgcn.ds.bpermute", &[address, args[0]]);
            }
            Op::Collective(..) => self.intrinsic(value, "amdgcn.ballot", &args[..1]),
            Op::Binary(BinaryOp::EstimatedQuotient) => {
                let (x, y) = (args[0], args[1].bare());
                self.define(value, format_args!("fdiv {x}, {y}, !fpmath !{{float 2.5}}"));
            }
            Op::Host(Service::AddressSpace) => {
                self.address_space(value, args[0], ["amdgcn.is.private", "amdgcn.is.shared"]);
            }
            _ => return false,
        }
        true
    }

    /// `tests` are the intrinsics that tell private memory and local memory.
    fn address_space(&mut self, value: Value, address: Operand<'f>, tests: [&str; 2]) {
        let pointer = self.temporary(Type::PTR, format_args!("inttoptr {address} to ptr"));
        let [is_private, is_local] = tests.map(|test| {
            self.temporary(Type::BOOL, format_args!("call i1 @llvm.{test}({pointer})"))
        });
        let shared = self.temporary(Type::I64, format_args!("select {is_local}, i64 3, i64 1"));
        self.define(value, format_args!("select {is_private}, i64 0, {shared}"));
    }
}

/// The name of the hardware's id, given those of a thread's and a group's.
fn register(query: Query, [thread, group]: [&str; 2]) -> String {
    match query {
        Query::LocalId(dim) => format!("{thread}.{}", char::from(b'x' + dim)),
        Query::GroupId(dim) => format!("{group}.{}", char::from(b'x' + dim)),
        _ => unreachable!("the hardware does not know {query:?}"),
    }
}
