//! Code goes from text to a running function, and each way of failing gives an error.

use lockstep_llvm::jit::Loaded;
use lockstep_llvm::{Context, Error, Output, TargetMachine, host_cpu, host_features, host_triple};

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
    let mut module = context.parse_text("@x = constant i128 36893488147419103239").unwrap();
    let value = module.variables().next().and_then(|x| x.initializer()).unwrap();
    assert_eq!(value.as_words(), Some(vec![7, 2]));
}
