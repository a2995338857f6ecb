//! The `console` blocks of the manual print what they show.

use std::fs;

use crate::harness::*;

fn run_page(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["models", "scenes"] {
        std::os::unix::fs::symlink(repository().join(folder), sandbox.path(folder)).unwrap();
    }
    run_console_blocks(&sandbox, &format!("docs/{name}"), "throng");
    sandbox
}

/// The page's last `kj` block is saved as `file`.
fn run_page_with_its_program(page: &str, file: &str) {
    let (sandbox, text) = (Sandbox::new(), fs::read_to_string(repository().join(page)).unwrap());
    sandbox.write(file, text.rsplit("```kj\n").next().unwrap().split("```").next().unwrap());
    run_console_blocks(&sandbox, page, "throng");
}

#[test]
fn the_readme_runs_as_shown() {
    run_page_with_its_program("README.md", "rumour.kj");
}

#[test]
fn the_gallery_runs_as_shown() {
    run_page("gallery.md");
}

#[test]
fn the_shell_guide_runs_as_shown() {
    run_page("shell-guide.md");
}

#[test]
fn the_guide_to_load_tests_runs_as_shown() {
    assert_opens_in_perfetto(&run_page("load-testing.md").path("stall.json"));
}

#[test]
fn the_robosim_guide_runs_as_shown() {
    run_page("robosim.md");
}

#[test]
fn the_page_on_joints_runs_as_shown() {
    run_page("joints.md");
}

#[test]
fn the_page_on_space_runs_as_shown() {
    run_page("space.md");
}

#[test]
fn the_page_on_tables_runs_as_shown() {
    run_page("tables.md");
}

#[test]
fn the_guide_to_sweeps_runs_as_shown() {
    run_page("sweeps.md");
}

#[test]
fn the_page_on_the_journal_runs_as_shown() {
    run_page("journal.md");
}

#[test]
fn the_page_on_files_runs_as_shown() {
    run_page("files.md");
}

#[test]
fn the_page_on_the_command_line_runs_as_shown_and_has_every_flag() {
    run_page("command-line.md");
    let page = fs::read_to_string(repository().join("docs/command-line.md")).unwrap();
    let completions = Sandbox::new().run("completions bash").text();
    let words = completions.split(|it: char| it != '-' && !it.is_ascii_lowercase());
    for flag in words.filter(|word| word.starts_with("--") && word.len() > 2) {
        assert!(page.contains(flag), "{flag} is missing");
    }
}

#[test]
fn the_tutorial_runs_as_shown() {
    run_page_with_its_program("docs/tutorial.md", "pond.kj");
}
