//! Compiles the planner for the driver. `lockstep-aot` compiles the same files for objects.

fn main() {
    println!("cargo::rerun-if-changed=src");
    cc::Build::new()
        .files(["src/planner.c", "src/copies.c"])
        .warnings_into_errors(true)
        .compile("planner");
}
