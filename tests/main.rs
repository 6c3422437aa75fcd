//! The one test binary.

fn main() -> std::process::ExitCode {
    burn_spline_tests::act_as_trainer_if_asked()
        .unwrap_or_else(|| burn_spline_tests::main(std::env::args_os(), None))
}
