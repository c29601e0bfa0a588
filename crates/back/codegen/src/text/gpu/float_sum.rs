//! Atomic sums of floats that keep denormal numbers, which NVIDIA's instruction flushes.
//!
//! With a term of 2^-100 or more that makes no difference: a denormal sum is below an eighth of the
//! term's last place, and what a cancellation leaves is zero or normal. Smaller terms take a loop.

use lockstep_ir::Scope;

pub fn name(scope: Scope) -> &'static str {
    match scope {
        Scope::System => "lockstep.sum.system",
        Scope::Device => "lockstep.sum.device",
        _ => "lockstep.sum.block",
    }
}

/// `float (ptr, float)`, which is relaxed and gives the old value.
pub fn definition(scope: Scope) -> String {
    let name = name(scope);
    let within = match name.rsplit('.').next() {
        Some(scope @ ("device" | "block")) => format!("syncscope(\"{scope}\")"),
        _ => String::new(),
    };
    // LLVM would give the system's instruction the device's scope.
    let instruction = match scope {
        Scope::System => r#"call float asm sideeffect "atom.relaxed.sys.add.f32 $0, [$1], $2;", "=r,l,r,~{memory}"(ptr %sum, float %term)"#.into(),
        _ => format!("atomicrmw fadd ptr %sum, float %term {within} monotonic"),
    };
    format!(
        "define internal float @{name}(ptr %sum, float %term) alwaysinline nounwind {{
            %size = call float @llvm.fabs(float %term)
            %is_tiny = fcmp olt float %size, 0x39B0000000000000
            br i1 %is_tiny, label %tiny, label %usual
        usual:
            %before = {instruction}
            ret float %before
        tiny:
            %first = load atomic i32, ptr %sum {within} monotonic, align 4
            br label %add
        add:
            %bits = phi i32 [%first, %tiny], [%found, %swap]
            %old = bitcast i32 %bits to float
            %new = fadd float %old, %term
            %new_bits = bitcast float %new to i32
            %is_same = icmp eq i32 %new_bits, %bits
            br i1 %is_same, label %end, label %swap
        swap:
            %pair = cmpxchg ptr %sum, i32 %bits, i32 %new_bits {within} monotonic monotonic
            %found = extractvalue {{i32, i1}} %pair, 0
            %is_done = extractvalue {{i32, i1}} %pair, 1
            br i1 %is_done, label %end, label %add
        end:
            ret float %old
        }}\n"
    )
}
