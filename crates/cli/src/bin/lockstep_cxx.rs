//! `lockstep c++` in one word, for build systems.

mod forward;

fn main() -> std::process::ExitCode {
    forward::to("c++")
}
