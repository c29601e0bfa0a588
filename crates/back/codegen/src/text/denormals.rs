//! Runs a group function with the processor set to flush denormal numbers to zero.

/// On x86, results flush with one bit of the control word, and operands with another.
const X86: &str = r#"
    %place = alloca i32
    call void @llvm.x86.sse.stmxcsr(ptr %place)
    %before = load i32, ptr %place
    %flushing = or i32 %before, 32832
    store i32 %flushing, ptr %place
    call void @llvm.x86.sse.ldmxcsr(ptr %place)
    CALL
    store i32 %before, ptr %place
    call void @llvm.x86.sse.ldmxcsr(ptr %place)"#;

const ARM: &str = r#"
    %before = call i64 @llvm.aarch64.get.fpcr()
    %flushing = or i64 %before, 16777216
    call void @llvm.aarch64.set.fpcr(i64 %flushing)
    CALL
    call void @llvm.aarch64.set.fpcr(i64 %before)"#;

/// The attributes of the function that is wrapped. Inlined, its arithmetic could leave the bracket.
pub const ATTRIBUTES: &str = r#"noinline "denormal-fp-math"="preserve-sign,preserve-sign""#;

/// A function `outer` that calls `inner` in that mode. Both names are escaped already.
pub fn wrapper(outer: &str, inner: &str, is_arm: bool) -> String {
    let params = "ptr %context, ptr %scratch, i64 %first, i64 %end";
    let call = format!("call void @\"{inner}\"({params})");
    let body = if is_arm { ARM } else { X86 }.replace("CALL", &call);
    format!("define void @\"{outer}\"({params}) nounwind uwtable {{{body}\n    ret void\n}}")
}
