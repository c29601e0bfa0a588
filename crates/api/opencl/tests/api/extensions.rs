//! What OpenCL 3.1 and the extensions add.

use std::ffi::CStr;

use opencl_sys as cl;
use spirv::Capability;

use crate::host::{Host, set};

/// What one group of `items` leaves in `a`, when it runs `body` as OpenCL C 3.1.
fn after(body: &str, items: usize, a: &[i32]) -> Vec<i32> {
    let host = Host::new();
    let source = format!("kernel void k(global int *a) {{ int i = get_local_id(0); {body} }}");
    let (kernel, buffer) = (host.kernel_of(host.source(&source), c"-cl-std=CL3.1"), host.buffer(a));
    set(kernel, 0, &buffer);
    host.launch(kernel, items, Some(items)).unwrap();
    host.read(buffer)
}

#[test]
fn the_language_knows_its_version() {
    assert_eq!(after("a[i] = __OPENCL_C_VERSION__;", 1, &[0]), [310]);
}

#[test]
fn groups_multiply_and_combine_bits_and_predicates() {
    let fold = |name| after(&format!("a[i] = work_group_{name}(a[i]);"), 4, &[2, 3, 0, 5]);
    assert_eq!(fold("scan_exclusive_mul"), [1, 2, 6, 0]);
    assert_eq!(fold("scan_inclusive_xor"), [2, 1, 1, 4]);
    assert_eq!(fold("scan_exclusive_logical_and"), [1, 1, 1, 0]);
    assert_eq!(fold("reduce_logical_xor"), [1; 4]);
}

#[test]
fn masks_have_their_full_width_in_a_partial_sub_group() {
    let in_last = |value| after(&format!("if (i == 33) a[0] = {value};"), 35, &[0])[0];
    assert_eq!(in_last("sub_group_ballot(1).x"), 0b10);
    assert_eq!(in_last("sub_group_ballot_bit_count((uint4)-1)"), 32);
    assert_eq!(in_last("sub_group_ballot_find_lsb((uint4)0x11100)"), 8);
    assert_eq!(in_last("sub_group_ballot_find_msb((uint4)0x11100)"), 16);
    assert_eq!(in_last("get_sub_group_ge_mask().x"), !0b1);
    assert_eq!(in_last("get_sub_group_gt_mask().x"), !0b11);
}

#[test]
fn a_fence_orders_copies_of_boxes() {
    let body = "local int tile[4];
        event_t e = async_work_group_copy_2D2D(tile, 0, a, 1, 4, 2, 2, 3, 2, 0);
        async_work_group_copy_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        e = async_work_group_copy_3D3D(a, 0, tile, 0, 4, 1, 2, 2, 1, 2, 4, 1, e);
        wait_group_events(1, &e);";
    assert_eq!(after(body, 20, &[0, 1, 2, 3, 4, 5]), [1, 4, 2, 3, 2, 5]);
}

#[test]
fn the_device_names_itself_and_the_spirv_that_it_reads() {
    let device = Host::new().device;
    let ids = [cl::CL_DEVICE_UUID_KHR, cl::CL_DRIVER_UUID_KHR];
    let ids = ids.map(|name| query!(clGetDeviceInfo(device, name) as u8));
    assert!(ids[0] != ids[1] && ids.iter().all(|id| id.len() == 16));
    let [sets, capabilities] = [0x12B9, 0x12BB];
    let first = query!(clGetDeviceInfo(device, sets) as usize)[0];
    // SAFETY: the answer is a list of strings that live as long as the driver.
    assert_eq!(unsafe { CStr::from_ptr(first as *const _) }, c"OpenCL.std");
    let capabilities = query!(clGetDeviceInfo(device, capabilities) as u32);
    assert!(capabilities.contains(&(Capability::Kernel as u32)));
    assert!(!capabilities.contains(&(Capability::Pipes as u32)));
}
