//! The C header of an object.

use std::fmt::Write;

use lockstep_module::{Number, Param, ParamKind, Prepared};

use crate::{Error, check, identifier};

/// Words that OpenCL C allows as names, and C, C++ or the header itself do not.
const RESERVED: &str = "alignas alignof and and_eq asm bitand bitor catch char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const_cast consteval constexpr \
    constinit decltype delete dynamic_cast errno explicit export far friend linux malloc memcpy \
    memset mutable namespace near new noexcept not not_eq nullptr operator or or_eq protected \
    public reinterpret_cast requires static_assert static_cast template this thread_local throw \
    try typeid typename typeof unix using virtual wchar_t xor xor_eq free stdin stdout stderr";

/// Declares the functions of an object that holds these kernels.
pub fn header(kernels: &[Prepared]) -> Result<String, Error> {
    let mut text = String::from("/* Written by `lockstep compile`. */\n\n#pragma once\n\n");
    text += include_str!("interface.h");
    text += "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
    for kernel in kernels {
        check(kernel)?;
        declare(&mut text, kernel);
    }
    Ok(text + "\n#ifdef __cplusplus\n}\n#endif\n")
}

fn declare(text: &mut String, kernel: &Prepared) {
    let (signature, name) = (kernel.signature(), identifier(&kernel.signature().name));
    let (mut fields, mut params, mut copies, mut end) =
        (String::new(), String::new(), String::new(), 0);
    for (index, param) in signature.params.iter().enumerate() {
        let (member, Field { ty, len, remark }) = (member_name(param, index), Field::of(param));
        if param.offset > end {
            fields += &format!("    unsigned char lockstep_gap{index}[{}];\n", param.offset - end);
        }
        end = param.offset + param.size;
        if let Some(len) = len {
            fields += &format!("    {ty}{member}[{len}];{remark}\n");
            let pointee = if param.number.is_some() { &ty } else { "void " };
            params += &format!(", const {pointee}*{member}");
            copies += &format!("    memcpy(lockstep_all.{member}, {member}, {});\n", param.size);
        } else {
            fields += &format!("    {ty}{member};{remark}\n");
            params += &format!(", {ty}{member}");
            copies += &format!("    lockstep_all.{member} = {member};\n");
        }
    }
    if fields.is_empty() {
        fields += "    unsigned char lockstep_nothing;\n";
    }
    // Writing to a string cannot fail.
    let _ = write!(
        text,
        "
typedef struct {name}_arguments {{
{fields}}} {name}_arguments;

/* Prepares a launch that `threads` threads will share. Gives a lockstep_aot_status. */
int {name}_plan(lockstep_aot_plan *plan, const lockstep_aot_range *range,
    const {name}_arguments *arguments, uint32_t threads);

/* Runs the groups from `first` up to, but without, `end` on this thread. */
void {name}_run(const lockstep_aot_plan *plan, void *scratch, uint64_t first, uint64_t end);

/* Runs a whole launch on this thread. Gives a lockstep_aot_status. */
static inline int {name}_launch(const lockstep_aot_range *lockstep_range{params}) {{
    {name}_arguments lockstep_all;
    lockstep_aot_plan lockstep_plan;
    void *lockstep_scratch;
    int lockstep_status;
    memset(&lockstep_all, 0, sizeof lockstep_all);
{copies}    lockstep_status = {name}_plan(&lockstep_plan, lockstep_range, &lockstep_all, 1);
    if (lockstep_status != LOCKSTEP_AOT_OK || lockstep_plan.groups == 0)
        return lockstep_status;
    lockstep_scratch = malloc(lockstep_plan.scratch_bytes);
    if (!lockstep_scratch)
        return LOCKSTEP_AOT_OUT_OF_MEMORY;
    {name}_run(&lockstep_plan, lockstep_scratch, 0, lockstep_plan.groups);
    free(lockstep_scratch);
    return LOCKSTEP_AOT_OK;
}}
"
    );
}

fn member_name(param: &Param, index: usize) -> String {
    match param.info.as_ref().map(|info| identifier(&info.name)).filter(|name| !name.is_empty()) {
        Some(name) if RESERVED.split_whitespace().any(|word| word == name) => name + "_",
        Some(name) => name,
        None => format!("argument{index}"),
    }
}

/// How C declares a parameter.
struct Field {
    /// What comes before the name.
    ty: String,
    /// It is an array of so many.
    len: Option<u32>,
    remark: &'static str,
}

impl Field {
    fn of(param: &Param) -> Self {
        let info = param.info.as_ref();
        let declared = info.and_then(|info| scalar_named(&info.type_name));
        let (ty, len, remark) = match (param.kind, param.number) {
            (ParamKind::Local, _) => ("size_t ".into(), None, " /* bytes of local memory */"),
            (ParamKind::Global | ParamKind::Constant, _) => {
                let is_const = info.is_some_and(|info| info.qualifiers.contains("const"));
                let qualifier = if is_const { "const " } else { "" };
                (format!("{qualifier}{} *", declared.unwrap_or("void")), None, "")
            }
            (_, Some(Number { is_float, bytes })) => {
                let ty = match (declared, is_float, bytes) {
                    (Some(declared), ..) => declared.into(),
                    (_, true, 4) => "float".into(),
                    (_, true, 8) => "double".into(),
                    _ => format!("uint{}_t", 8 * bytes),
                };
                (ty + " ", (param.size > bytes).then_some(param.size / bytes), "")
            }
            (_, None) => ("unsigned char ".into(), Some(param.size.max(1)), " /* a struct */"),
        };
        Self { ty, len, remark }
    }
}

/// The C type of the elements of an OpenCL C scalar or vector, or of what points to one.
fn scalar_named(type_name: &str) -> Option<&'static str> {
    let name = type_name.strip_suffix('*').unwrap_or(type_name);
    let element = ["16", "2", "3", "4", "8"].iter().find_map(|len| name.strip_suffix(len));
    Some(match element.unwrap_or(name) {
        "char" => "int8_t",
        "uchar" => "uint8_t",
        "short" => "int16_t",
        "ushort" | "half" => "uint16_t",
        "int" => "int32_t",
        "uint" => "uint32_t",
        "long" => "int64_t",
        "ulong" => "uint64_t",
        "float" => "float",
        "double" => "double",
        _ => return None,
    })
}
