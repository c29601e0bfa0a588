//! Execution modes and decorations that change results are obeyed, or refused by name.

use lockstep_spirv::{Module, Roots, SpecValues};

use crate::{assemble, kernel, through_llvm, translate};

const FLUSHING: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;
const FLOATS: &str = "%x = OpConvertUToF %f32 %two
    %product = OpFMul %f32 %x %x
    %sum = OpFAdd %f32 %product %x";
const DOUBLES: &str = "%y = OpConvertUToF %f64 %two";
const HALVES: &str = "%h = OpConvertUToF %f16 %two";

/// The translation of a kernel with `body`, or the reason to refuse it.
fn outcome(head: &str, body: &str) -> String {
    match translate(&assemble(&format!("{head}\n{}", kernel(body)))) {
        Ok(text) => through_llvm(&text, "verify"),
        Err(error) => error.to_string(),
    }
}

#[track_caller]
fn gives(head: &str, body: &str, wanted: &str) {
    let text = outcome(head, body);
    assert!(text.contains(wanted), "`{wanted}` is missing:\n{text}");
}

#[test]
fn denormals_are_flushed_for_all_widths_in_use_or_for_none() {
    let flush = |width| format!("OpExecutionMode %k DenormFlushToZero {width}\n");
    let mixed = format!("{FLOATS}\n{DOUBLES}");
    gives(&flush(32), FLOATS, FLUSHING);
    gives(&(flush(16) + &flush(32) + &flush(64)), &mixed, FLUSHING);
    gives(&flush(32), &mixed, "DenormFlushToZero for 32 bits, in a kernel that keeps");
    gives(&flush(16), HALVES, "DenormFlushToZero for 16 bits");
    let unused = outcome(&flush(64), FLOATS);
    assert!(unused.contains("fmul") && !unused.contains(FLUSHING), "{unused}");

    let callee = format!(
        "%f = OpFunction %void None %any_function
         %f_entry = OpLabel
         {FLOATS}
         OpReturn
         OpFunctionEnd\n"
    );
    let body = format!("{DOUBLES}\n%call = OpFunctionCall %void %f");
    gives(&(flush(64) + &callee), &body, "keeps the denormals of 32 bits");
}

#[test]
fn the_number_of_sub_groups_is_passed_on() {
    for mode in [
        "OpExecutionMode %k SubgroupsPerWorkgroup 4",
        "OpExecutionModeId %k SubgroupsPerWorkgroupId %four",
    ] {
        gives(mode, "", "!lockstep.sub_groups");
        gives(mode, "", "!{i32 4}");
    }
}

#[test]
fn a_refused_mode_fails_only_its_kernel() {
    let head = "OpExecutionMode %k RoundingModeRTZ 32";
    gives(head, FLOATS, "the execution mode RoundingModeRTZ");
    gives("OpExecutionMode %k !9999", "", "the execution mode 9999");
    let module = Module::parse(&assemble(&format!("{head}\n{}", kernel("")))).unwrap();
    assert!(module.translate(Roots::Declarations, &SpecValues::new()).is_ok());
}

#[test]
fn contraction_needs_permission() {
    let fast = "OpDecorate %sum FPFastMathMode Fast\n";
    let named = "OpDecorate %sum FPFastMathMode AllowContractFastINTEL\n";
    let off = "OpExecutionMode %k ContractionOff";
    gives("", FLOATS, "fadd float");
    gives(fast, FLOATS, "contract float");
    gives(&format!("{fast}{off}"), FLOATS, "fadd nnan ninf nsz arcp float");
    gives(&format!("{named}{off}"), FLOATS, "fadd contract float");
    gives(&format!("{named}OpDecorate %sum NoContraction"), FLOATS, "fadd float");
}

#[test]
fn rounding_saturation_and_accuracy_are_never_dropped() {
    gives("OpDecorate %sum FPRoundingMode RTE", FLOATS, "fadd float");
    gives("OpDecorate %sum FPRoundingMode RTN", FLOATS, "FPRoundingMode RTN on what is not");
    gives("OpDecorate %x SaturatedConversion", FLOATS, "SaturatedConversion on what is not");
    let folded = "OpDecorate %narrow SaturatedConversion
        %narrow = OpSpecConstantOp %i2 UConvert %four";
    gives(folded, "%wide = OpUConvert %i32 %narrow", "@llvm.umin");

    let sine = format!("{FLOATS}\n%sine = OpExtInst %f32 %std sin %x");
    let max_error = |ulp: f32| format!("OpDecorate %sine !6170 !{}", ulp.to_bits());
    gives(&max_error(4.0), &sine, "@_Z3sinf");
    gives(&max_error(1.0), &sine, "FPMaxErrorDecorationINTEL of 1 ulp");
}

#[test]
fn a_decoration_that_is_not_obeyed_is_refused_where_it_is_reached() {
    let pair = "%pair = OpUndef %i8pair";
    gives("OpMemberDecorate %i8pair 1 Offset 4", pair, "the decoration Offset");
    gives("OpMemberDecorate %i8pair 1 Offset 4", "", "ret void");
    gives("OpDecorate %global_i32 ArrayStride 8", "", "the decoration ArrayStride");
    gives("OpDecorate %k FunctionRoundingModeINTEL 32 RTZ", "", "FunctionRoundingModeINTEL");
    gives("OpDecorate %out !9999", "", "the decoration 9999");
    gives("OpDecorate %out MaxByteOffset 16", "", "ret void");
}

#[test]
fn volatile_holds_for_derived_pointers() {
    let head = "OpDecorate %out Volatile
        %f = OpFunction %void None %any_function
        %flag = OpFunctionParameter %generic_i32
        %f_entry = OpLabel
        %seen = OpLoad %i32 %flag
        OpReturn
        OpFunctionEnd";
    let body = "%next = OpPtrAccessChain %global_i32 %out %one
        %generic = OpPtrCastToGeneric %generic_i32 %next
        OpStore %next %one
        %call = OpFunctionCall %void %f %generic";
    gives(head, body, "store volatile");
    gives(head, body, "load volatile");
}
