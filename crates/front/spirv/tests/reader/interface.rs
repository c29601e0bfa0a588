//! What a module says about itself, and what each choice of roots translates.

use lockstep_spirv::{ErrorKind, Module, Roots, SpecConstant, SpecValues};

use crate::{assemble, kernel, through_llvm, translate};

const PROGRAM: &str = r#"
    OpEntryPoint Kernel %draw "draw"
    OpDecorate %length SpecId 7
    OpDecorate %flag SpecId 3
    OpDecorate %table LinkageAttributes "table" Export
    OpDecorate %outside LinkageAttributes "outside" Import
    %length = OpSpecConstant %i32 2
    %flag = OpSpecConstantFalse %bool
    %doubled = OpSpecConstantOp %i32 IMul %length %two
    %array = OpTypeArray %i32 %doubled
    %array_pointer = OpTypePointer CrossWorkgroup %array
    %table = OpVariable %array_pointer CrossWorkgroup
    %outside = OpFunction %void None %any_function
    OpFunctionEnd
    %draw = OpFunction %void None %any_function
    %draw_entry = OpLabel
    %slope = OpDPdx %i32 %one
    OpReturn
    OpFunctionEnd
"#;

fn program() -> Module {
    let body = "%chosen = OpSelect %i32 %flag %length %zero\nOpStore %out %chosen";
    Module::parse(&assemble(&(PROGRAM.to_owned() + &kernel(body)))).unwrap()
}

#[test]
fn the_index_lists_kernels_constants_and_symbols() {
    let module = program();
    assert!(module.kernel_names().eq(["draw", "k"]));
    assert!(module.imports().eq(["outside"]));
    assert!(module.exports().eq(["table"]));
    let constants = [SpecConstant { id: 3, size: 1 }, SpecConstant { id: 7, size: 4 }];
    assert!(module.spec_constants().eq(constants));
}

#[test]
fn only_what_the_roots_reach_is_judged() {
    let (module, defaults) = (program(), SpecValues::new());
    let heads = through_llvm(&module.translate(Roots::Declarations, &defaults).unwrap(), "verify");
    assert!(heads.contains("@draw(") && heads.contains("[4 x i32]") && !heads.contains("store"));
    let one = module.translate(Roots::Kernel("k"), &defaults).unwrap();
    assert!(one.contains("store") && !one.contains("draw") && !one.contains("outside"));

    let error = module.translate(Roots::All, &defaults).unwrap_err();
    let place = error.place().unwrap();
    assert_eq!((&*place.instruction, place.function.as_deref()), ("OpDPdx", Some("draw")));
    let missing = module.translate(Roots::Kernel("paint"), &defaults).unwrap_err();
    assert_eq!(missing.kind(), &ErrorKind::NoSuchKernel("paint".into()));
}

#[test]
fn an_error_gives_the_word_offset() {
    let bytes = assemble(&kernel("%slope = OpDPdx %i32 %one"));
    let offset = translate(&bytes).unwrap_err().place().unwrap().offset;
    assert_eq!(bytes[4 * offset..][..2], (spirv::Op::DPdx as u16).to_le_bytes());
}

#[test]
fn the_host_sets_specialization_constants() {
    let values = SpecValues::from([(3, vec![2]), (7, 21u32.to_le_bytes().into())]);
    let text = program().translate(Roots::Kernel("k"), &values).unwrap();
    let text = through_llvm(&text, "instsimplify");
    assert!(text.contains("[42 x i32]") && text.contains("store i32 21,"), "{text}");

    let error = program().translate(Roots::Kernel("k"), &SpecValues::from([(7, vec![1])]));
    let wrong_size = ErrorKind::SpecValueSize { id: 7, expected: 4, given: 1 };
    assert_eq!(error.unwrap_err().kind(), &wrong_size);
}

#[test]
fn both_byte_orders_give_the_same_text() {
    let little = assemble(&kernel("OpStore %out %four"));
    let big: Vec<u8> = little.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(translate(&big).unwrap(), translate(&little).unwrap());
}
