//! Broken and hostile modules get an error: no panic, hang, or text that LLVM reads differently.

use lockstep_spirv::{ErrorKind, limits};

use crate::{assemble, files, kernel, through_llvm, translate};

fn refusal(bytes: &[u8]) -> String {
    translate(bytes).unwrap_err().to_string()
}

fn assert_past_limit(definitions: &str, body: &str, quantity: &str) {
    let error = translate(&assemble(&(definitions.to_owned() + &kernel(body)))).unwrap_err();
    let fits = matches!(error.kind(), ErrorKind::Limit { what, .. } if what.contains(quantity));
    assert!(fits, "{error}");
}

/// `count` definitions, in which `NEW` and `OLD` stand for a level's number and the one below.
fn levels(count: u64, pattern: &str) -> String {
    let level =
        |n: u64| pattern.replace("NEW", &(n + 1).to_string()).replace("OLD", &n.to_string());
    (0..count).map(|n| level(n) + "\n").collect()
}

#[test]
fn headers_are_checked() {
    let valid = assemble(&kernel(""));
    let with_word = |index: usize, word: u32| {
        let mut bytes = valid.clone();
        bytes[4 * index..][..4].copy_from_slice(&word.to_le_bytes());
        refusal(&bytes)
    };
    assert!(refusal(b"").contains("shorter than a header"));
    assert!(refusal(b"kernel void k(void) {} ").contains("magic number"));
    assert!(refusal(&valid[..valid.len() - 1]).contains("multiple of 4"));
    assert!(refusal(&valid[..valid.len() - 4]).contains("ends early"));
    assert!(with_word(1, 0x0001_0700).contains("version 1.7"));
    assert!(with_word(3, u32::MAX).contains("bound on ids may be at most"));
    assert!(with_word(3, 2).contains("past the header's bound"));
    assert!(with_word(5, 0).contains("word count is 0"));
}

#[test]
fn cycles_and_deep_nesting_are_refused() {
    assert_past_limit("%t = OpTypeStruct %t\n", "%x = OpUndef %t", "nesting");
    assert_past_limit("%c = OpSpecConstantOp %i32 Not %c\n", "OpStore %out %c", "nesting");
    let deep = "%t0 = OpTypeStruct\n".to_owned() + &levels(999, "%tNEW = OpTypeStruct %tOLD");
    assert_past_limit(&deep, "%x = OpUndef %t999", "nesting");
    assert_past_limit(&deep, &levels(999, "%xNEW = OpUndef %tNEW"), "nesting");
    let computed = "OpDecorate %id BuiltIn WorkDim\n%id = OpVariable %global_i32 CrossWorkgroup
        %c0 = OpSpecConstantOp %i32 ConvertPtrToU %id\n"
        .to_owned()
        + &levels(200, "%cNEW = OpSpecConstantOp %i32 IAdd %cOLD %one");
    assert_past_limit(&computed, "OpStore %out %c200", "nesting");
}

#[test]
fn nesting_up_to_the_limit_is_translated() {
    let depth = limits::NESTING - 2;
    let nest = "%t0 = OpTypeStruct %i32\n%c0 = OpConstantComposite %t0 %four\n".to_owned()
        + &levels(depth, "%tNEW = OpTypeStruct %tOLD\n%cNEW = OpConstantComposite %tNEW %cOLD")
        + &kernel(&format!("OpStore %out %c{depth}"));
    assert!(through_llvm(&translate(&assemble(&nest)).unwrap(), "verify").contains("i32 4"));
}

#[test]
fn huge_things_are_refused() {
    assert_past_limit("%t = OpTypeInt 100000 0\n", "%x = OpUndef %t", "integer's width");
    assert_past_limit("%t = OpTypeVector %i8 4000000000\n", "%x = OpUndef %t", "vector's length");
    let array = "%n = OpConstant %i64 0xffffffffffffffff\n%t = OpTypeArray %i64 %n\n";
    assert_past_limit(array, "%x = OpUndef %t", "type's size");
    let doubling = "%t0 = OpTypeStruct\n%c0 = OpConstantComposite %t0\n".to_owned()
        + &levels(60, "%tNEW = OpTypeStruct %tOLD %tOLD")
        + &levels(60, "%cNEW = OpConstantComposite %tNEW %cOLD %cOLD");
    assert_past_limit(&doubling, "OpStore %out %c60", "once expanded");
}

/// Whatever a damaged module translates to, LLVM must be able to read it.
#[test]
fn mutated_modules_give_an_error_or_readable_text() {
    let rounds = std::env::var("LOCKSTEP_MUTATIONS").map_or(1000, |count| count.parse().unwrap());
    let prelude_words = assemble("").len() / 4;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut translated, mut refused) = (0, 0);
    for (path, source) in files::all() {
        let bytes = assemble(&source);
        let words: Vec<u32> = bytes.as_chunks().0.iter().map(|w| u32::from_le_bytes(*w)).collect();
        for round in 0..rounds {
            let mut mutant = words.clone();
            for _ in 0..random.usize(1..3) {
                let first = if random.u8(..8) == 0 { 0 } else { prelude_words };
                let word = &mut mutant[random.usize(first..words.len())];
                *word = match random.u8(..8) {
                    0 => *word ^ 1 << random.u32(..32),
                    1 => [0, 1 << 31, u32::MAX][random.usize(..3)],
                    2 | 3 => *word & !0xffff | random.u32(..404),
                    _ => random.u32(..words[3]),
                };
            }
            let bytes: Vec<u8> = mutant.iter().flat_map(|word| word.to_le_bytes()).collect();
            let Ok(text) = translate(&bytes) else {
                refused += 1;
                continue;
            };
            translated += 1;
            if let Err(error) = lockstep_llvm::Context::new().parse_text(&text) {
                panic!("{}, round {round}: {error}\n{text}", path.display());
            }
        }
    }
    assert!(translated > rounds && refused > rounds, "{translated} and {refused}");
}
