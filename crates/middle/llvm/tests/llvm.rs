//! Code goes from text to a running function, and each way of failing gives an error.

use lockstep_llvm::jit::Loaded;
use lockstep_llvm::{
    Builder, Context, Error, Opcode, Output, TargetMachine, host_cpu, host_features, host_triple,
};

fn compile(text: &str) -> Result<Vec<u8>, Error> {
    let context = Context::new();
    let mut module = context.parse_text(text)?;
    module.verify()?;
    let machine = TargetMachine::new(&host_triple(), &host_cpu(), &host_features())?;
    machine.configure(&mut module);
    module.run_passes("default<O1>", Some(&machine))?;
    machine.emit(&mut module, Output::Object)
}

#[test]
fn one_symbol_loads_many_times_and_finds_its_imports() {
    let load = |divisor: u64| {
        let text = format!(
            "define i64 @f(i64 %x) {{
               %w = zext i64 %x to i128
               %high = shl i128 %w, 64
               %d = add i128 %w, {divisor}
               %q = udiv i128 %high, %d
               %r = trunc i128 %q to i64
               ret i64 %r
             }}"
        );
        (divisor, Loaded::new(&compile(&text).unwrap(), "f").unwrap())
    };
    for _ in 0..2 {
        for (divisor, code) in [load(1), load(3)] {
            // SAFETY: the code above has this signature, and is still loaded.
            let f: extern "C" fn(u64) -> u64 = unsafe { std::mem::transmute(code.address()) };
            assert_eq!(u128::from(f(5)), (5 << 64) / u128::from(5 + divisor));
        }
    }
}

#[test]
fn failures_are_errors() {
    assert!(matches!(compile("define"), Err(Error::Parse(_))));
    let cyclic = "define i32 @f() { %x = add i32 %x, 1\n ret i32 %x }";
    assert!(matches!(compile(cyclic), Err(Error::Invalid(_))));
    let foreign = "define i32 @f() { %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n ret i32 %x }";
    assert!(matches!(compile(foreign), Err(Error::Fatal(_))));
    assert!(matches!(Context::new().parse_bitcode(b"BC\xC0\xDE1234"), Err(Error::Parse(_))));
    assert!(matches!(TargetMachine::new("vax", "", ""), Err(Error::Target(_))));

    let object =
        compile("declare void @absent()\n define void @f() { call void @absent()\n ret void }");
    let error = Loaded::new(&object.unwrap(), "f").unwrap_err();
    assert!(error.to_string().contains("absent"), "{error}");
    assert!(Loaded::new(b"not an object", "f").is_err());
}

#[test]
fn wide_constants_keep_their_bits() {
    let context = Context::new();
    assert_eq!(context.int(130).constant(-2).as_words(), Some(vec![u64::MAX - 1, u64::MAX, 3]));
    let module = context.parse_text("@x = constant i128 36893488147419103239").unwrap();
    let value = module.variables().next().and_then(|x| x.initializer()).unwrap();
    assert_eq!(value.as_words(), Some(vec![7, 2]));
}

const TWO_FUNCTIONS: &str = "declare i32 @other(i32)
define i32 @twice(i32 %x) {
    %unused = add i32 %x, 1
    %result = add i32 %x, %x
    ret i32 %result
}";

#[test]
#[should_panic(expected = "an erased instruction is used")]
fn an_erased_instruction_cannot_be_used() {
    let context = Context::new();
    let module = context.parse_text(TWO_FUNCTIONS).unwrap();
    let unused = module.function("twice").unwrap().instructions().next().unwrap();
    unused.erase();
    module.verify().unwrap();
    unused.operand(0);
}

#[test]
#[should_panic(expected = "belongs to another module")]
fn one_module_cannot_use_the_values_of_another() {
    let context = Context::new();
    let [first, second] = [(); 2].map(|()| context.parse_text(TWO_FUNCTIONS).unwrap());
    let sum = first.function("twice").unwrap().instructions().next().unwrap();
    sum.set_operand(0, second.function("twice").unwrap().params().next().unwrap());
}

#[test]
#[should_panic(expected = "the operands do not suit their operation")]
fn constants_of_two_types_are_not_folded() {
    let context = Context::new();
    let module = context.parse_text(TWO_FUNCTIONS).unwrap();
    let first = module.function("twice").unwrap().instructions().next().unwrap();
    let (integer, float) = (context.int(32).constant(1), context.float(32).float_constant(1.0));
    Builder::before(first).binary(Opcode::Add, integer, float);
}

#[test]
fn a_question_for_another_kind_of_value_has_an_empty_answer() {
    let context = Context::new();
    let number = context.int(32).constant(1);
    assert_eq!((number.align(), number.params().count(), number.ordering()), (0, 0, None));
    assert!(!number.is_declaration() && !number.is_volatile() && number.initializer().is_none());
}
