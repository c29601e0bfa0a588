//! What the host learns about a kernel.

use lockstep_module::{ArgInfo, ParamKind, Program, Usage};

use crate::opencl;

#[test]
fn parameters_lie_at_their_natural_offsets() {
    let source = "typedef struct { char tag; double weight; } Item;
        kernel void k(char c, global const float *restrict in, float3 v, local int *scratch,
                      short s, Item item, constant int *table) {}";
    let program = Program::link(&[opencl(source)]).unwrap();
    let [signature] = program.kernels() else { panic!("{program:?}") };
    let layout: Vec<_> = signature.params.iter().map(|p| (p.kind, p.offset, p.size)).collect();
    let wanted = [
        (ParamKind::Value, 0, 1),
        (ParamKind::Global, 8, 8),
        (ParamKind::Value, 16, 16),
        (ParamKind::Local, 32, 8),
        (ParamKind::Value, 40, 2),
        (ParamKind::Value, 48, 16),
        (ParamKind::Constant, 64, 8),
    ];
    assert_eq!((&layout[..], signature.argument_bytes), (&wanted[..], 72));
    let info = ArgInfo {
        name: "in".into(),
        type_name: "float*".into(),
        access: "none".into(),
        qualifiers: "restrict const".into(),
    };
    assert_eq!(signature.params[1].info, Some(info));
}

#[test]
fn attributes_become_requirements() {
    let attributes =
        "reqd_work_group_size(8,2,1) vec_type_hint(uint4) intel_reqd_sub_group_size(4)";
    let list = attributes.replace(' ', ",");
    let source =
        format!("__attribute__(({list})) kernel void fussy() {{}} kernel void easy() {{}}");
    let program = Program::link(&[opencl(&source)]).unwrap();
    let [fussy, easy] = program.kernels() else { panic!("{program:?}") };
    assert_eq!((fussy.required_size, fussy.sub_group_size), (Some([8, 2, 1]), 4));
    assert_eq!(fussy.attributes, attributes);
    assert_eq!((easy.required_size, easy.sub_group_size, &*easy.attributes), (None, 32, ""));
}

#[test]
fn usage_is_each_kernels_own() {
    let source = r#"
        kernel void flat(global int *out) { out[get_global_id(0)] = get_global_size(0); }
        kernel void tiled(global int *out) { local int tile[5]; *out = tile[*out]; }
        kernel void voting(global int *out) { *out = sub_group_any(*out); }
        kernel void talking(local int *unused) { printf("hello"); }
        kernel void sharing(local int *row) { *row = 1; }"#;
    let program = Program::link(&[opencl(source)]).unwrap();
    let found = [0, 1, 2, 3, 4].map(|index| program.prepare(index).unwrap());
    let none = Usage::default();
    let wanted = [
        (Usage { dimensions: 1, ..none }, 0),
        (Usage { groups: true, ..none }, 20),
        (Usage { groups: true, sub_groups: true, ..none }, 0),
        (Usage { prints: true, asks_host: true, ..none }, 0),
        (Usage { groups: true, local_arguments: true, ..none }, 0),
    ];
    assert_eq!(found.map(|prepared| (prepared.usage(), prepared.local_bytes())), wanted);
}

#[test]
fn only_kernels_that_may_rely_on_it_run_32_in_lockstep() {
    for (body, expected) in [
        ("tile[me] = me; barrier(CLK_LOCAL_MEM_FENCE); *out = tile[0];", 16),
        ("for (int i = 0; i < *out; i++) tile[me + i] += 1;", 16),
        ("if (me < 17) tile[me] = me; if (!me) *out = tile[16];", 32),
        ("*out = ((volatile local int *)tile)[me];", 32),
        ("*out = get_max_sub_group_size();", 32),
    ] {
        let head = "kernel void k(global int *out, local int *tile)";
        let source = format!("{head} {{ int me = get_local_id(0); {body} }}");
        let program = Program::link(&[opencl(&source)]).unwrap();
        let kernel = crate::lower(&program, lockstep_module::Simplify::No).unwrap();
        assert_eq!((program.kernels()[0].sub_group_size, kernel.sub_group_size), (32, expected));
    }
}
