//! Puts an object together: group functions, the tables of `support/launch.c`, and entry points.

use std::fmt::Display;

use lockstep_codegen::{Target, ThreadCopy, foresee};
use lockstep_llvm::{Context, Linkage, Module, Output};
use lockstep_module::{MAX_LOCAL_BYTES, ParamKind, Prepared, Relocation, VariableBlock};

use crate::{Error, check, identifier};

macro_rules! support {
    ($name:literal) => {
        include_str!(concat!(env!("OUT_DIR"), "/", $name, ".ll"))
    };
}

/// Where the object holds code for one processor alone, there is nothing to find out.
const ONE_LEVEL: &str = "define i64 @lockstep_processor_level() { ret i64 -1 }";

/// Microsoft's linker wants this of any code with floats, and MinGW's libraries lack it.
const FLOATS_ARE_USED: &str = "$_fltused = comdat any\n@_fltused = weak_odr global i32 0, comdat";

/// MinGW's libraries lack Microsoft's stack probe too, so the object has one of its own. It touches
/// each page of the `rax` bytes below the caller's stack, and may change only `r10` and `r11`.
const STACK_PROBE: &str = r#"module asm ".text; __chkstk: lea 8(%rsp), %r10; mov %r10, %r11; sub %rax, %r11"
module asm "1: sub $4096, %r10; cmp %r11, %r10; cmovb %r11, %r10; test %al, (%r10); cmp %r11, %r10; ja 1b; ret""#;

/// An object with each kernel's code for each of `targets`, which rise from the least capable.
/// `local` is a size of group to make extra code for.
pub fn object(
    kernels: &[Prepared],
    variables: &VariableBlock,
    targets: &[Target],
    local: Option<[u32; 3]>,
) -> Result<Vec<u8>, Error> {
    let (context, least) = (Context::new(), &targets[0]);
    let (mut module, generator) = (context.empty_module(), least.code_generator()?);
    generator.configure(&mut module);
    let parse = |text: &str| {
        let mut part = context.parse_text(text)?;
        generator.configure(&mut part);
        Ok::<_, Error>(part)
    };
    let asks_host = kernels.iter().any(|kernel| kernel.usage().asks_host);
    let parts = [
        Some(support!("launch")),
        Some(if targets.len() > 1 { support!("x86") } else { ONE_LEVEL }),
        asks_host.then_some(support!("services")),
        (!least.is_arm()).then_some(support!("soft_float")),
    ];
    for part in parts.into_iter().flatten() {
        module.link(parse(part)?)?;
    }
    module.run_passes("default<Os>", Some(&generator))?;

    let mut text = String::from(
        "declare i32 @lockstep_plan(ptr, ptr, ptr, ptr, i32)\n\
         declare void @lockstep_run(ptr, ptr, i64, i64)\ndeclare void @lockstep_serve()\n",
    );
    text += &variable_block(variables);
    for kernel in kernels {
        check(kernel)?;
        let rows = add_variants(&mut module, kernel, targets, local, &mut text)?;
        text += &entry_points(kernel, &rows);
    }
    module.link(parse(&text)?)?;

    let is_entry = |name: &str| name.ends_with("_plan") || name.ends_with("_run");
    for function in module.functions().filter(|function| !function.is_declaration()) {
        if !is_entry(&function.name())
            || ["lockstep_plan", "lockstep_run"].contains(&&*function.name())
        {
            function.set_linkage(Linkage::Internal);
        }
    }
    module.run_passes("globaldce", None)?;
    if least.is_msvc() {
        module.link(parse(FLOATS_ARE_USED)?)?;
        module.link(parse(STACK_PROBE)?)?;
    }
    module.verify()?;
    Ok(generator.emit(&mut module, Output::Object)?)
}

/// Compiles a kernel into the module, declares its functions in `text`, and gives their table.
fn add_variants(
    module: &mut Module<'_>,
    kernel: &Prepared,
    targets: &[Target],
    local: Option<[u32; 3]>,
    text: &mut String,
) -> Result<Vec<String>, Error> {
    let name = &kernel.signature().name;
    let refuse = |cause| Error::Kernel { kernel: name.clone(), cause: Box::new(cause) };
    let mut rows = Vec::new();
    for target in targets.iter().rev() {
        for launches in foresee(kernel, local, true) {
            let symbol = format!("{}.{}.{}", identifier(name), target.cpu(), rows.len());
            let (code, part) =
                launches.module(module.context(), kernel, target, &symbol).map_err(refuse)?;
            module.link(part)?;
            *text += &format!("declare void @\"{symbol}\"()\n");

            let copies = &code.copies.records;
            let words = copies.iter().flat_map(|&copy| ThreadCopy::from(copy).words());
            let table = record(&[], words);
            *text += &format!("@\"{symbol}.copies\" = private constant {table}, align 8\n");

            let level = if target == &targets[0] { 0 } else { target.level() };
            let numbers = [copies.len() as u64, level.into()].into_iter();
            let numbers = numbers.chain(launches.facts.words()).chain(code.frame.words());
            let [function, copies] = ["", ".copies"].map(|suffix| format!("@\"{symbol}{suffix}\""));
            rows.push(record(&[&function, &copies], numbers));
        }
    }
    Ok(rows)
}

fn entry_points(kernel: &Prepared, variants: &[String]) -> String {
    let (signature, usage) = (kernel.signature(), kernel.usage());
    let name = identifier(&signature.name);
    let locals = signature.params.iter().filter(|param| param.kind == ParamKind::Local);
    let locals: Vec<u64> = locals.map(|param| param.offset.into()).collect();
    let buffers = &kernel.fact_sources().pointers;
    let numbers = [
        locals.len() as u64,
        buffers.len() as u64,
        MAX_LOCAL_BYTES - kernel.local_bytes(),
        signature.argument_bytes.into(),
        usage.groups.into(),
        signature.uniform_groups.into(),
    ];
    let required = signature.required_size.unwrap_or_default().map(u64::from);
    let host = if usage.asks_host { "@lockstep_serve" } else { "null" };
    let tables = ["variants", "locals", "pointers"].map(|table| format!("@{name}.{table}"));
    let pointers = [&tables[0], &tables[1], &tables[2], "@variables.", host];
    let (variants, locals) = (packed(variants), record(&[], locals));
    let buffers = record(&[], buffers.iter().copied().map(u64::from));
    let table = record(&pointers, numbers.into_iter().chain(required));
    format!(
        "@{name}.variants = private constant {variants}, align 8
@{name}.locals = private constant {locals}, align 8
@{name}.pointers = private constant {buffers}, align 8
@{name}.kernel = private constant {table}, align 8
define i32 @{name}_plan(ptr %plan, ptr %range, ptr %arguments, i32 %threads) nounwind uwtable {{
    %status = call i32 @lockstep_plan(ptr @{name}.kernel, ptr %plan, ptr %range, ptr %arguments, i32 %threads)
    ret i32 %status
}}
define void @{name}_run(ptr %plan, ptr %scratch, i64 %first, i64 %end) nounwind uwtable {{
    call void @lockstep_run(ptr %plan, ptr %scratch, i64 %first, i64 %end)
    ret void
}}
"
    )
}

/// The program's variables, with the linker to fill in the addresses among them.
fn variable_block(block: &VariableBlock) -> String {
    let bytes = |part: &[u8]| match part.iter().all(|&byte| byte == 0) {
        true => format!("[{} x i8]\tzeroinitializer", part.len()),
        false => {
            let escaped: String = part.iter().map(|byte| format!("\\{byte:02X}")).collect();
            format!("[{} x i8]\tc\"{escaped}\"", part.len())
        }
    };
    let mut relocations = block.relocations.clone();
    relocations.sort_by_key(|relocation| relocation.offset);
    let (mut members, mut done) = (Vec::new(), 0);
    for Relocation { offset, target } in relocations {
        members.push(bytes(&block.initial[done..offset as usize]));
        members.push(format!("ptr\tgetelementptr (i8, ptr @variables., i64 {})", target as i64));
        done = offset as usize + 8;
    }
    members.push(bytes(&block.initial[done..]));
    format!("@variables. = internal global {}, align {}\n", packed(&members), block.align)
}

/// A struct of pointers and then of 64-bit numbers.
fn record(pointers: &[&str], numbers: impl IntoIterator<Item = u64>) -> String {
    let pointers = pointers.iter().map(|pointer| format!("ptr\t{pointer}"));
    packed(&pointers.chain(numbers.into_iter().map(|n| format!("i64\t{n}"))).collect::<Vec<_>>())
}

/// A constant struct without padding. Like each of its members, it is a type, a tab and a value.
fn packed(members: &[String]) -> String {
    fn list<T: Display>(items: impl Iterator<Item = T>) -> String {
        format!("<{{{}}}>", items.map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
    }
    let types = list(members.iter().filter_map(|member| member.split('\t').next()));
    format!("{types}\t{}", list(members.iter()))
}
