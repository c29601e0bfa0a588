//! `lockstep explain`

use std::fmt::Write;

use lockstep_codegen::Target;
use lockstep_ir::{Facts, Kernel, KnownInteger};
use lockstep_module::{Prepared, Purpose, Signature, Simplify};
use lockstep_simd::{BufferUse, GroupFunction, Options, Reach, Trace, buffer_uses, vectorize};

use crate::error::Error;
use crate::source::Source;

/// 256 work-items, in one, two or three dimensions.
const USUAL_GROUPS: [[u32; 3]; 3] = [[256, 1, 1], [16, 16, 1], [16, 4, 4]];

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
    let (local, kernels) =
        (arguments.source.local()?, arguments.source.load(target.triple(), Purpose::Cpu)?.kernels);
    let is_known =
        |name: &str| kernels.iter().any(|it| parameter(it.signature(), name, 0).is_some());
    if let Some((name, _)) = arguments.settings.iter().find(|(name, _)| !is_known(name)) {
        return Err(Error::UnknownParameter(name.clone()));
    }
    let mut reports = Vec::new();
    for prepared in &kernels {
        let (kernel, facts, local) = typical_launch(arguments, prepared, local, &target)?;
        let options = Options {
            reach: local.map(|size| Reach::of(size.into())),
            ..Options::new(target.machine())
        };
        let group = vectorize(&kernel, &facts, &options, &mut Trace::default())
            .map_err(lockstep_codegen::Error::from)?;
        reports.push(report(&kernel, &facts, &group));
    }
    crate::compile::write("-".as_ref(), &arguments.source.file, reports.join("\n").as_bytes())
}

fn parameter(signature: &Signature, name: &str, value: i64) -> Option<KnownInteger> {
    let named =
        signature.params.iter().find(|it| it.info.as_ref().is_some_and(|info| info.name == name));
    named.map(|param| KnownInteger { offset: param.offset, size: param.size, bits: value as u64 })
}

/// The kernel as it is compiled for separate buffers of ordinary size.
fn typical_launch(
    arguments: &Arguments,
    prepared: &Prepared,
    given: Option<[u32; 3]>,
    target: &Target,
) -> Result<(Kernel, Facts, [u32; 3]), Error> {
    let (signature, pointers) = (prepared.signature(), &prepared.inputs().pointers);
    let integers =
        arguments.settings.iter().filter_map(|(name, value)| parameter(signature, name, *value));
    let mut facts = Facts {
        zero_offset: true,
        small_grid: true,
        integers: integers.collect(),
        small_buffers: pointers.clone(),
        separate_buffers: pointers.clone(),
        ..target.with_facts(Facts::default())
    };
    let usual = USUAL_GROUPS[prepared.usage().dimensions.max(1) as usize - 1];
    let local = given.or(signature.required_size).unwrap_or(usual);
    facts.local_size = prepared.usage().groups.then_some(local);
    let kernel = prepared.lower(&facts, Simplify::Yes)?;
    let combined = buffer_uses(&kernel, pointers)
        .into_iter()
        .filter(|(_, how)| matches!(how, BufferUse::Combined(..)));
    facts.copied_buffers = combined.map(|(offset, _)| offset).collect();
    Ok((kernel, facts, local))
}

fn report(kernel: &Kernel, facts: &Facts, group: &GroupFunction) -> String {
    let &GroupFunction { lanes, axis, tile: [width, rows], why_lanes, .. } = group;
    let mut text = format!("kernel `{}`", lockstep_module::readable(&kernel.name));
    // Writing to a string cannot fail.
    let _ = match facts.local_size {
        Some([x, y, z]) => writeln!(text, ", in groups of {x}x{y}x{z}"),
        None => writeln!(text, ", which cannot tell how it is cut into groups"),
    };
    let _ = writeln!(text, "  lane width {lanes}, along dimension {axis}: {why_lanes}");
    let _ = writeln!(text, "  up to {width}x{rows} work-items run together");
    let mut remarks = group.remarks.clone();
    remarks.sort_by_key(|remark| remark.location.map(|at| (at.file, at.line, at.column)));
    let mut lines: Vec<String> = Vec::new();
    for remark in remarks {
        let place = remark.location.map(|at| {
            format!(
                "{}:{}:{}",
                lockstep_module::shown_path(&kernel.files[at.file]),
                at.line,
                at.column
            )
        });
        let line = format!("{}: {}\n", place.as_deref().unwrap_or("no line"), remark.finding);
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    text + &lines.concat()
}
