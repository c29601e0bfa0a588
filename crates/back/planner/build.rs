//! Compiles the planner for the driver. `lockstep-aot` compiles the same file for objects.

fn main() {
    println!("cargo::rerun-if-changed=src");
    cc::Build::new().file("src/planner.c").warnings_into_errors(true).compile("planner");
}
