//! `lockstep explain`

use std::fmt::Write;

use lockstep_codegen::{Request, Target, Vectorized, preview};
use lockstep_ir::{Kernel, Location};
use lockstep_module::{Param, Prepared, Purpose, Signature};
use lockstep_simd::{Frame, Trace};

use crate::error::Error;
use crate::source::Source;

/// 256 work-items, in one, two or three dimensions.
const USUAL_GROUPS: [[u32; 3]; 3] = [[256, 1, 1], [16, 16, 1], [16, 4, 4]];
/// Along each dimension of a launch that is large enough for all lanes.
const GROUPS: u64 = 16;
/// Too large to be a table, and small enough to be copied for each thread.
const BUFFER_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The value of an integer parameter, which a launch would tell the compiler
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, i64)>,
    /// The processor [default: this machine's]
    #[arg(long)]
    cpu: Option<String>,
}

fn parse_setting(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.into(), value.parse().map_err(|error| format!("{error}"))?))
}

pub fn explain(arguments: &Arguments) -> Result<(), Error> {
    let target = Target::new(Target::host().triple(), arguments.cpu.as_deref().or(Some("native")))?;
    let local = arguments.source.local()?;
    let kernels = arguments.source.load(target.triple(), Purpose::Cpu)?.kernels;
    let is_known = |name: &str| kernels.iter().any(|it| parameter(it.signature(), name).is_some());
    if let Some((name, _)) = arguments.settings.iter().find(|(name, _)| !is_known(name)) {
        return Err(Error::UnknownParameter(name.clone()));
    }
    let mut reports = Vec::new();
    for prepared in &kernels {
        reports.push(report(prepared, &typical_variant(arguments, prepared, local, &target)?));
    }
    crate::compile::write("-".as_ref(), &arguments.source.file, reports.join("\n").as_bytes())
}

fn parameter<'a>(signature: &'a Signature, name: &str) -> Option<&'a Param> {
    signature.params.iter().find(|param| param.info.as_ref().is_some_and(|info| info.name == name))
}

/// What the driver compiles for launches with separate buffers of ordinary size.
fn typical_variant(
    arguments: &Arguments,
    prepared: &Prepared,
    given: Option<[u32; 3]>,
    target: &Target,
) -> Result<Vectorized, Error> {
    let signature = prepared.signature();
    let mut block = vec![0; signature.argument_bytes as usize];
    let mut write = |offset: u32, size: u32, bits: u64| {
        let field = block[offset as usize..][..size as usize].iter_mut();
        field.zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    };
    for (&offset, number) in prepared.fact_sources().pointers.iter().zip(1..) {
        write(offset, 8, number * BUFFER_BYTES);
    }
    let mut known = Vec::new();
    for (name, value) in &arguments.settings {
        if let Some(param) = parameter(signature, name) {
            write(param.offset, param.size, value.cast_unsigned());
            known.push(param.offset);
        }
    }

    let dims = prepared.usage().dimensions.max(1);
    let local = given.or(signature.required_size).unwrap_or(USUAL_GROUPS[dims as usize - 1]);
    let local = local.map(u64::from);
    let request = Request {
        dims,
        global: local.map(|size| if size == 1 { 1 } else { size * GROUPS }),
        offset: [0; 3],
        local: Some(local),
        arguments: &block,
        local_argument_bytes: 0,
        threads: 1,
        cache_bytes: u64::MAX,
        allocation: &|address| Some(address..address.checked_add(BUFFER_BYTES)?),
    };
    Ok(preview(prepared, &request, &known, target, &mut Trace::default())?)
}

fn report(prepared: &Prepared, Vectorized { kernel, facts, group, .. }: &Vectorized) -> String {
    let Frame { lanes, axis, tile: [width, rows], .. } = group.frame;
    let why_lanes = group.why_lanes;
    let mut text = format!("kernel `{}`", lockstep_module::readable(&kernel.name));
    // Writing to a string cannot fail.
    let _ = match facts.local_size {
        Some([x, y, z]) => writeln!(text, ", in groups of {x}x{y}x{z}"),
        None => writeln!(text, ", which cannot tell how it is cut into groups"),
    };
    let _ = writeln!(text, "  lane width {lanes}, along dimension {axis}: {why_lanes}");
    let _ = writeln!(text, "  up to {width}x{rows} work-items run together");
    for name in &group.transposed {
        let _ = writeln!(text, "  local array `{name}` is stored by columns");
    }
    for &location in &group.packed {
        let _ =
            writeln!(text, "  the rows share a panel for the load at {}", place(kernel, location));
    }
    if prepared.regroups_sums() {
        let _ = writeln!(text, "  sums along the work-item's own rows are regrouped into vectors");
    }
    if group.has_own_loops {
        let _ = writeln!(text, "  the work-item's own loops are vectorized where they can be");
    }
    let rivals = group.rivals.iter().map(|rival| rival.strategy.beside(group.strategy).to_string());
    let rivals: Vec<String> = rivals.collect();
    if !rivals.is_empty() {
        let _ = writeln!(text, "  once it is hot, these get a trial: {}", rivals.join("; "));
    }
    let mut remarks = group.remarks.clone();
    remarks.sort_by_key(|remark| remark.location.map(|at| (at.file, at.line, at.column)));
    let mut lines: Vec<String> = Vec::new();
    for remark in remarks {
        let line = format!("{}: {}\n", place(kernel, remark.location), remark.finding);
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    text + &lines.concat()
}

fn place(kernel: &Kernel, location: Option<Location>) -> String {
    let Some(Location { file, line, column, .. }) = location else { return "no line".into() };
    format!("{}:{line}:{column}", lockstep_module::shown_path(&kernel.files[file]))
}
