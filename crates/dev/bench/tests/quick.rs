//! Runs the benchmark on tiny problems. The driver and the compiler must be built beside it.

use std::fs;
use std::path::Path;
use std::process::Command;

const BENCH: &str = env!("CARGO_BIN_EXE_lockstep-bench");

fn report(arguments: &[&str]) -> String {
    let output = Command::new(BENCH).arg("--quick").args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn every_workload_gives_the_right_answer() {
    let report = report(&["--alone"]);
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for file in ["kernels", "sycl"].iter().flat_map(|name| fs::read_dir(root.join(name)).unwrap()) {
        let path = file.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        assert!(name == "harness" || report.contains(&format!("| {name} ")), "{name}: {report}");
    }
}

#[test]
fn binaries_give_the_right_answers() {
    assert!(report(&["--alone", "--aot", "--only", "collective"]).contains("| softmax "));
}

#[test]
fn ratios_are_summarized_and_drawn() {
    let chart = tempfile::NamedTempFile::new().unwrap();
    let path = chart.path().to_str().unwrap();
    let twin = Path::new(BENCH).with_file_name("liblockstep_opencl.so");
    let peer = format!("twin={}", twin.display());
    let report = report(&["--peer", &peer, "--only", "integer", "--chart", path]);
    assert!(report.contains("mean, all (3)") && report.contains("mean, held-out (1)"), "{report}");
    assert!(report.contains("x memory") && !report.contains("NaN"), "{report}");
    let chart = fs::read_to_string(path).unwrap();
    assert!([">speck<", ">philox<", ">1x<"].iter().all(|text| chart.contains(text)), "{chart}");
}
