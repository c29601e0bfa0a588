//! Programs from source, SPIR-V and binaries.

use std::ptr::{null, null_mut};

use opencl_sys::{self as cl, cl_int, cl_program};
use spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, Op,
    StorageClass,
};

use crate::host::{Host, assert_mentions, build, data, set};

const SPEC_ID: u32 = 7;
/// The ids of the module that [`spirv_module`] makes.
const IDS: [u32; 9] = [1, 2, 3, 4, 5, 6, 7, 8, 9];

/// A kernel `k` that stores a specialization constant, 41 by default, after an `extra` instruction.
fn spirv_module(extra: Option<Op>) -> Vec<u32> {
    let [kernel, void, int, pointer, signature, constant, out, label, result] = IDS;
    let mut words = vec![spirv::MAGIC_NUMBER, 0x1_0200, 0, result + 1, 0];
    let mut add = |op: Op, operands: &[u32]| {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    };
    add(Op::Capability, &[Capability::Addresses as u32]);
    add(Op::Capability, &[Capability::Kernel as u32]);
    add(Op::MemoryModel, &[AddressingModel::Physical64 as u32, MemoryModel::OpenCL as u32]);
    add(Op::EntryPoint, &[ExecutionModel::Kernel as u32, kernel, b'k'.into()]);
    add(Op::Decorate, &[constant, Decoration::SpecId as u32, SPEC_ID]);
    add(Op::TypeVoid, &[void]);
    add(Op::TypeInt, &[int, 32, 0]);
    add(Op::TypePointer, &[pointer, StorageClass::CrossWorkgroup as u32, int]);
    add(Op::TypeFunction, &[signature, void, pointer]);
    add(Op::SpecConstant, &[int, constant, 41]);
    add(Op::Function, &[void, kernel, 0, signature]);
    add(Op::FunctionParameter, &[pointer, out]);
    add(Op::Label, &[label]);
    extra.into_iter().for_each(|op| add(op, &[int, result]));
    add(Op::Store, &[out, constant]);
    add(Op::Return, &[]);
    add(Op::FunctionEnd, &[]);
    words
}

/// The same kernel, which requires this many sub-groups in a group.
fn requiring_sub_groups(count: u32) -> Vec<u32> {
    let mut words = spirv_module(None);
    let decoration = words.iter().position(|&word| word == 4 << 16 | Op::Decorate as u32).unwrap();
    let mode = ExecutionMode::SubgroupsPerWorkgroup as u32;
    words.splice(decoration..decoration, [4 << 16 | Op::ExecutionMode as u32, IDS[0], mode, count]);
    words.splice(5..5, [2 << 16 | Op::Capability as u32, Capability::SubgroupDispatch as u32]);
    words
}

fn from_spirv(host: &Host, words: &[u32]) -> Result<cl_program, cl_int> {
    create!(clCreateProgramWithIL(host.context, data(words), size_of_val(words)))
}

/// What one work-item of a kernel leaves in its one argument.
fn result_of(host: &Host, kernel: cl::cl_kernel) -> i32 {
    let buffer = host.buffer(&[0]);
    set(kernel, 0, &buffer);
    host.launch(kernel, 1, None).unwrap();
    host.read(buffer)[0]
}

#[test]
fn spirv_runs_with_its_specialization_constants() {
    let host = Host::new();
    let [plain, special] = [(); 2].map(|()| from_spirv(&host, &spirv_module(None)).unwrap());
    let specialize =
        |id, size| call!(clSetProgramSpecializationConstant(special, id, size, data(&5u64)));
    assert_eq!(specialize(SPEC_ID + 1, 4), cl::CL_INVALID_SPEC_ID);
    assert_eq!(specialize(SPEC_ID, 8), cl::CL_INVALID_VALUE);
    assert_eq!(specialize(SPEC_ID, 4), cl::CL_SUCCESS);
    assert_eq!(
        [plain, special].map(|program| result_of(&host, host.kernel_of(program, c""))),
        [41, 5]
    );
}

#[test]
fn bad_spirv_is_refused_with_its_cause() {
    let host = Host::new();
    assert_eq!(from_spirv(&host, &spirv_module(None)[..6]), Err(cl::CL_INVALID_VALUE));
    assert_mentions(&host.messages(), &["clCreateProgramWithIL", "SPIR-V"]);
    let program = from_spirv(&host, &spirv_module(Some(Op::CreateUserEvent))).unwrap();
    assert_eq!(build(program, c""), cl::CL_BUILD_PROGRAM_FAILURE);
    assert_mentions(&host.log(program), &["`k`", "OpCreateUserEvent"]);
}

#[test]
fn the_build_log_names_the_place_and_the_cause() {
    let host = Host::new();
    let refused = |source, parts: &[&str]| {
        let program = host.source(source);
        assert_eq!(build(program, c""), cl::CL_BUILD_PROGRAM_FAILURE);
        assert_mentions(&host.log(program), parts);
        let kernel = create!(clCreateKernel(program, c"k".as_ptr()));
        assert_eq!(kernel, Err(cl::CL_INVALID_PROGRAM_EXECUTABLE));
    };
    refused("kernel void k() {\n  x = 1; }", &["<source>:2:3: error:", "'x'"]);
    refused(
        "void f(void); kernel void k() { f(); }",
        &["<source>:1:", "`k`", "unresolved call to `f`"],
    );
    refused("void f(void) { barrier(0); f(); } kernel void k() { f(); }", &["`f` is recursive"]);
    assert_eq!(
        build(host.source("kernel void k() {}"), c"-nonsense"),
        cl::CL_INVALID_BUILD_OPTIONS
    );
}

#[test]
fn a_kernel_that_fails_at_its_first_launch_says_why() {
    let host = Host::new();
    let source =
        "kernel void k(global int *a) { int huge[1 << 26]; huge[a[0]] = 1; a[1] = huge[a[2]]; }";
    let kernel = host.kernel(source, &[host.buffer(&[0; 3])]);
    assert_eq!(host.launch(kernel, 1, None), Err(cl::CL_OUT_OF_RESOURCES));
    assert_mentions(&host.messages(), &["kernel `k`", "private memory"]);
}

#[test]
fn a_kernel_tells_its_private_memory() {
    let host = Host::new();
    let source = "kernel void k(global int *a) { int t[100]; t[a[0]] = 1; a[1] = t[a[2]]; }";
    let (kernel, name) = (host.kernel(source, &[]), cl::CL_KERNEL_PRIVATE_MEM_SIZE);
    assert_eq!(query!(clGetKernelWorkGroupInfo(kernel, host.device, name) as u64), [400]);
}

#[test]
fn a_binary_builds_again_unless_it_is_damaged() {
    let host = Host::new();
    let program = host.source("kernel void k(global int *a) { *a = ANSWER; }");
    assert_eq!(build(program, c"-D ANSWER=42"), cl::CL_SUCCESS);
    let size = query!(clGetProgramInfo(program, cl::CL_PROGRAM_BINARY_SIZES) as usize)[0];
    let mut binary = vec![0u8; size];
    ok!(clGetProgramInfo(
        program,
        cl::CL_PROGRAM_BINARIES,
        8,
        data(&binary.as_mut_ptr()),
        null_mut()
    ));
    let load = |bytes: &[u8]| {
        let mut start = bytes.as_ptr();
        create!(clCreateProgramWithBinary(
            host.context,
            1,
            &host.device,
            &size,
            &mut start,
            null_mut()
        ))
    };
    let kernel = host.kernel_of(load(&binary).unwrap(), c"");
    assert_eq!(result_of(&host, kernel), 42);
    // It is still OpenCL C 1.2, whose groups are uniform.
    assert_eq!(host.launch(kernel, 3, Some(2)), Err(cl::CL_INVALID_WORK_GROUP_SIZE));
    binary[size / 2] ^= 1;
    assert_eq!(load(&binary), Err(cl::CL_INVALID_BINARY));
}

#[test]
fn linked_objects_share_a_variable_across_launches() {
    let host = Host::new();
    let sources = [
        "int next(void); kernel void k(global int *a) { *a = next(); }",
        "global int count = 10; global int *global place = &count; int next(void) { return ++*place; }",
    ];
    let objects = sources.map(|source| {
        let (object, options) = (host.source(source), c"-cl-std=CL3.0".as_ptr());
        ok!(clCompileProgram(object, 0, null(), options, 0, null(), null_mut(), None, null_mut()));
        object
    });
    let link = |count| {
        create!(clLinkProgram(
            host.context,
            0,
            null(),
            null(),
            count,
            objects.as_ptr(),
            None,
            null_mut()
        ))
    };
    assert_eq!(link(1), Err(cl::CL_LINK_PROGRAM_FAILURE));
    let kernel = create!(clCreateKernel(link(2).unwrap(), c"k".as_ptr())).unwrap();
    assert_eq!([(); 2].map(|()| result_of(&host, kernel)), [11, 12]);
}

#[test]
fn a_required_number_of_sub_groups_is_reported_and_enforced() {
    let host = Host::new();
    let kernel = host.kernel_of(from_spirv(&host, &requiring_sub_groups(3)).unwrap(), c"");
    set(kernel, 0, &host.buffer(&[0]));
    let name = cl::CL_KERNEL_COMPILE_NUM_SUB_GROUPS;
    assert_eq!(query!(clGetKernelSubGroupInfo(kernel, host.device, name, 0, null()) as usize), [3]);
    assert_eq!(host.launch(kernel, 64, Some(64)), Err(cl::CL_INVALID_WORK_GROUP_SIZE));
    assert_mentions(&host.messages(), &["requires 3 sub-groups"]);
    host.launch(kernel, 160, Some(80)).unwrap();
    host.launch(kernel, 1000, None).unwrap();

    let suggest = extension!(
        c"clGetKernelSuggestedLocalWorkSizeKHR" as cl::clGetKernelSuggestedLocalWorkSizeKHR_t
    );
    let mut local = [0; 2];
    // SAFETY: both arrays have two sizes.
    unsafe { suggest(host.queue, kernel, 2, null(), [16, 25].as_ptr(), local.as_mut_ptr()) };
    assert_eq!(local, [16, 5]);
}
