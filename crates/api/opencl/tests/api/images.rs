//! Images and samplers, on the host and in kernels.

use std::ptr::{null, null_mut};

use opencl_sys::{self as cl, cl_image_desc, cl_image_format, cl_int, cl_mem};

use crate::host::{Host, data, set};

const PLANE: u32 = cl::CL_MEM_OBJECT_IMAGE2D;
const BYTES: [u32; 2] = [cl::CL_RGBA, cl::CL_UNORM_INT8];
const INTS: [u32; 2] = [cl::CL_R, cl::CL_SIGNED_INT32];
const FLOATS: [u32; 2] = [cl::CL_R, cl::CL_FLOAT];

/// The size is counted as a region is.
fn description(image_type: u32, [image_width, second, third]: [usize; 3]) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width,
        image_height: second,
        image_depth: third,
        image_array_size: if image_type == cl::CL_MEM_OBJECT_IMAGE1D_ARRAY {
            second
        } else {
            third
        },
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

impl Host {
    /// An image, which starts with `pixels` if there are any.
    fn image<T>(
        &self,
        [order, ty]: [u32; 2],
        description: cl_image_desc,
        pixels: &[T],
    ) -> Result<cl_mem, cl_int> {
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: ty };
        let (flags, start) = if pixels.is_empty() {
            (0, null_mut())
        } else {
            (cl::CL_MEM_COPY_HOST_PTR, data(pixels))
        };
        create!(clCreateImage(self.context, flags, &format, &description, start))
    }

    fn blank(&self, format: [u32; 2], kind: u32, size: [usize; 3]) -> cl_mem {
        self.image::<u8>(format, description(kind, size), &[]).unwrap()
    }

    fn pixels<T: Clone + Default>(&self, image: cl_mem, size: [usize; 3]) -> Vec<T> {
        let bytes = query!(clGetImageInfo(image, cl::CL_IMAGE_ELEMENT_SIZE) as usize)[0];
        let mut values =
            vec![T::default(); size.iter().product::<usize>() * bytes / size_of::<T>()];
        let (origin, size, to) = ([0; 3], size.as_ptr(), values.as_mut_ptr().cast());
        enqueue!(clEnqueueReadImage(
            self.queue,
            image,
            cl::CL_TRUE,
            origin.as_ptr(),
            size,
            0,
            0,
            to
        ))
        .unwrap();
        values
    }

    fn floats(&self, buffer: cl_mem) -> Vec<f32> {
        self.read(buffer).into_iter().map(|bits| f32::from_bits(bits as u32)).collect()
    }
}

#[test]
fn a_colour_is_stored_and_read_as_its_format_says() {
    let host = Host::new();
    let out = host.buffer(&[0; 4]);
    let source = "kernel void k(global float4 *out, read_write image2d_t image, float4 colour) {
        write_imagef(image, (int2)(1, 0), colour);
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
        *out = read_imagef(image, (int2)(1, 0));
    }";
    let (kernel, colour) = (host.kernel(source, &[out]), [0.2f32, 2.0, -0.25, 0.6]);
    let cases: [(_, _, &[u8], [f32; 4]); 7] = [
        (cl::CL_BGRA, cl::CL_UNORM_INT8, &[0, 255, 51, 153], [0.2, 1.0, 0.0, 0.6]),
        (cl::CL_sRGBA, cl::CL_UNORM_INT8, &[124, 255, 0, 153], [0.20156, 1.0, 0.0, 0.6]),
        (cl::CL_ARGB, cl::CL_SNORM_INT8, &[76, 25, 127, 224], [0.19685, 1.0, -0.25197, 0.59843]),
        (cl::CL_RG, cl::CL_HALF_FLOAT, &[0x66, 0x32, 0, 0x40], [0.19995, 2.0, 0.0, 1.0]),
        (cl::CL_RGB, cl::CL_UNORM_SHORT_565, &[0xe0, 0x37], [0.19355, 1.0, 0.0, 1.0]),
        (cl::CL_LUMINANCE, cl::CL_UNORM_INT16, &[0x33, 0x33], [0.2, 0.2, 0.2, 1.0]),
        (cl::CL_A, cl::CL_FLOAT, &0.6f32.to_le_bytes(), [0.0, 0.0, 0.0, 0.6]),
    ];
    for (order, ty, stored, read) in cases {
        let (image, [origin, one]) = (host.blank([order, ty], PLANE, [2, 1, 1]), [[0; 3], [1; 3]]);
        enqueue!(clEnqueueFillImage(
            host.queue,
            image,
            data(&colour),
            origin.as_ptr(),
            one.as_ptr()
        ))
        .unwrap();
        assert_eq!([set(kernel, 1, &image), set(kernel, 2, &colour)], [cl::CL_SUCCESS; 2]);
        host.launch(kernel, 1, None).unwrap();
        assert_eq!(host.pixels::<u8>(image, [2, 1, 1]), stored.repeat(2), "{order:#x}");
        let got = host.floats(out);
        assert!(got.iter().zip(read).all(|(a, b)| (a - b).abs() < 1e-5), "{order:#x}: {got:?}");
    }
}

#[test]
fn each_sampler_treats_the_edges_in_its_way() {
    let host = Host::new();
    let out = host.buffer(&[0; 4]);
    let image = host.image(FLOATS, description(PLANE, [4, 1, 1]), &[8f32, 16., 32., 64.]).unwrap();
    let source = "kernel void k(global float *x, read_only image2d_t image, sampler_t sampler) {
        float4 places = (float4)(-0.375f, 0.0625f, 0.5f, 1.125f);
        int i = get_global_id(0);
        x[i] = read_imagef(image, sampler, (float2)(places[i], 0.5f)).x;
    }";
    let kernel = host.kernel(source, &[out, image]);
    for (addressing, filter, expected) in [
        (cl::CL_ADDRESS_CLAMP, cl::CL_FILTER_NEAREST, [0., 8., 32., 0.]),
        (cl::CL_ADDRESS_CLAMP, cl::CL_FILTER_LINEAR, [0., 6., 24., 0.]),
        (cl::CL_ADDRESS_CLAMP_TO_EDGE, cl::CL_FILTER_LINEAR, [8., 8., 24., 64.]),
        (cl::CL_ADDRESS_REPEAT, cl::CL_FILTER_LINEAR, [32., 22., 24., 8.]),
        (cl::CL_ADDRESS_MIRRORED_REPEAT, cl::CL_FILTER_NEAREST, [16., 8., 32., 64.]),
    ] {
        let sampler = create!(clCreateSampler(host.context, cl::CL_TRUE, addressing, filter));
        assert_eq!(set(kernel, 2, &sampler.unwrap()), cl::CL_SUCCESS);
        host.launch(kernel, 4, None).unwrap();
        assert_eq!(host.floats(out), expected, "{addressing:#x} {filter:#x}");
    }
}

#[test]
fn volumes_are_filtered_between_slices_and_arrays_are_not() {
    let host = Host::new();
    let (out, pixels) = (host.buffer(&[0; 4]), [0f32, 1., 2., 3., 40., 41., 42., 43.]);
    let [volume, planes, lines] = [
        (cl::CL_MEM_OBJECT_IMAGE3D, [2, 2, 2]),
        (cl::CL_MEM_OBJECT_IMAGE2D_ARRAY, [2, 2, 2]),
        (cl::CL_MEM_OBJECT_IMAGE1D_ARRAY, [2, 4, 1]),
    ]
    .map(|(kind, size)| host.image(FLOATS, description(kind, size), &pixels).unwrap());
    let source = "constant sampler_t smooth = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
    kernel void k(global float *x, image3d_t volume, image2d_array_t planes, image1d_array_t lines) {
        x[0] = read_imagef(volume, smooth, (float4)(1, 1, 0.75f, 0)).x;
        x[1] = read_imagef(planes, smooth, (float4)(1, 1, 0.75f, 0)).x;
        x[2] = read_imagef(lines, smooth, (float2)(1, 9)).x;
        x[3] = get_image_array_size(lines) + 10 * get_image_dim(volume).z;
    }";
    host.launch(host.kernel(source, &[out, volume, planes, lines]), 1, None).unwrap();
    assert_eq!(host.floats(out), [11.5, 41.5, 42.5, 24.]);
}

#[test]
fn an_image_of_a_buffer_touches_only_its_own_pixels() {
    let host = Host::new();
    let buffer = host.buffer(&[7; 40 * 3]);
    let within = cl_image_desc { buffer, image_row_pitch: 160, ..description(PLANE, [37, 2, 1]) };
    let to = host.image::<u8>(INTS, within, &[]).unwrap();
    let bytes = Vec::from_iter(-20i8..20);
    let from = host.image([cl::CL_R, cl::CL_SIGNED_INT8], description(PLANE, [40, 1, 1]), &bytes);
    let source = "kernel void k(read_only image2d_t from, write_only image2d_t to) {
        int x = get_global_id(0) - 3;
        for (int y = 1; y < 3; y++)
            write_imagei(to, (int2)(x, y), read_imagei(from, (int2)(x - 1, 0)));
    }";
    host.launch(host.kernel(source, &[from.unwrap(), to]), 64, None).unwrap();
    let mut expected = vec![7; 40 * 3];
    expected.splice(40..77, [0].into_iter().chain(-20..16));
    assert_eq!(host.read(buffer), expected);
}

#[test]
fn a_block_is_a_sub_group_wide_and_repeats_the_edges() {
    let host = Host::new();
    let from = host.image(INTS, description(PLANE, [3, 2, 1]), &[1, 2, 3, 4, 5, 6]).unwrap();
    let to = host.image(INTS, description(PLANE, [5, 2, 1]), &[0; 10]).unwrap();
    let source = "__attribute__((intel_reqd_sub_group_size(4)))
    kernel void k(read_only image2d_t from, write_only image2d_t to) {
        intel_sub_group_block_write4(to, (int2)(4, 0), intel_sub_group_block_read4(from, 0));
    }";
    host.launch(host.kernel(source, &[from, to]), 4, Some(4)).unwrap();
    assert_eq!(host.pixels::<i32>(to, [5, 2, 1]), [0, 1, 2, 3, 3, 0, 4, 5, 6, 6]);
}

#[test]
fn boxes_are_copied_filled_and_mapped() {
    let host = Host::new();
    let (size, numbers) = ([3, 2, 2], Vec::from_iter(0..12));
    let volume = host.image(INTS, description(cl::CL_MEM_OBJECT_IMAGE3D, size), &numbers).unwrap();
    let plane = host.blank(INTS, PLANE, [2, 2, 1]);
    let [start, inner, square, column] =
        [&[0; 3], &[1, 0, 1], &[2, 2, 1], &[1, 2, 2]].map(|a| a.as_ptr());
    enqueue!(clEnqueueCopyImage(host.queue, volume, plane, inner, start, square)).unwrap();
    assert_eq!(host.pixels::<i32>(plane, [2, 2, 1]), [7, 8, 10, 11]);

    let buffer = host.buffer(&[0; 5]);
    enqueue!(clEnqueueCopyImageToBuffer(host.queue, volume, buffer, start, column, 4)).unwrap();
    assert_eq!(host.read(buffer), [0, 0, 3, 6, 9]);
    enqueue!(clEnqueueCopyBufferToImage(host.queue, buffer, volume, 4, inner, square)).unwrap();
    enqueue!(clEnqueueFillImage(host.queue, volume, data(&[-1; 4]), start, column)).unwrap();
    assert_eq!(host.pixels::<i32>(volume, size), [-1, 1, 2, -1, 4, 5, -1, 0, 3, -1, 6, 9]);

    let (mut row, mut slice, read) = (0, 0, cl::CL_MAP_READ);
    let mapped = create!(clEnqueueMapImage(
        host.queue,
        volume,
        cl::CL_TRUE,
        read,
        inner,
        square,
        &mut row,
        &mut slice,
        0,
        null(),
        null_mut()
    ))
    .unwrap();
    // SAFETY: the second row of the box is mapped.
    assert_eq!((row, slice, unsafe { *mapped.byte_add(row).cast::<i32>() }), (12, 24, 6));
    enqueue!(clEnqueueUnmapMemObject(host.queue, volume, mapped)).unwrap();

    let copy = |from, to, at| enqueue!(clEnqueueCopyImage(host.queue, from, to, start, at, square));
    let other = host.blank(BYTES, PLANE, [2, 2, 1]);
    assert_eq!(copy(plane, plane, start), Err(cl::CL_MEM_COPY_OVERLAP));
    assert_eq!(copy(plane, other, start), Err(cl::CL_IMAGE_FORMAT_MISMATCH));
    assert_eq!(copy(volume, plane, inner), Err(cl::CL_INVALID_VALUE));
    assert_eq!(copy(buffer, plane, start), Err(cl::CL_INVALID_MEM_OBJECT));
}

#[test]
fn wrong_images_and_samplers_are_refused() {
    let host = Host::new();
    let (plain, buffer) = (description(PLANE, [4, 4, 1]), host.buffer(&[0; 15]));
    for (format, description, code) in [
        ([cl::CL_BGRA, cl::CL_FLOAT], plain, cl::CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
        ([cl::CL_sRGB, cl::CL_UNORM_INT8], plain, cl::CL_IMAGE_FORMAT_NOT_SUPPORTED),
        (BYTES, description(PLANE, [usize::MAX, 2, 1]), cl::CL_INVALID_IMAGE_SIZE),
        (BYTES, description(PLANE, [4, 0, 1]), cl::CL_INVALID_IMAGE_DESCRIPTOR),
        (BYTES, cl_image_desc { image_row_pitch: 32, ..plain }, cl::CL_INVALID_IMAGE_DESCRIPTOR),
        (BYTES, cl_image_desc { buffer, ..plain }, cl::CL_INVALID_IMAGE_SIZE),
    ] {
        assert_eq!(host.image::<u8>(format, description, &[]), Err(code));
    }
    let filter = cl::CL_FILTER_LINEAR;
    assert_eq!(
        create!(clCreateSampler(host.context, 0, filter, filter)),
        Err(cl::CL_INVALID_VALUE)
    );

    let kernel = host.kernel("kernel void k(image2d_t a, sampler_t b, global int *c) {}", &[]);
    let image = host.blank(BYTES, PLANE, [4, 4, 1]);
    assert_eq!(set(kernel, 0, &buffer), cl::CL_INVALID_MEM_OBJECT);
    assert_eq!(set(kernel, 1, &image), cl::CL_INVALID_SAMPLER);
    assert_eq!(set(kernel, 2, &image), cl::CL_INVALID_MEM_OBJECT);
}
