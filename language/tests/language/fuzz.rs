//! Seeded damage to good programs. Whatever comes of it, nothing panics.
//!
//! `THRONG_FUZZ_SECONDS` makes it go on, from the seed `THRONG_FUZZ_SEED`.

use std::fs;
use std::time::{Duration, Instant};

use fastrand::Rng;
use throng_engine::Setup;
use throng_language::{EXAMPLES, Program};

use crate::manual;
use crate::support::*;

const ODDITIES: [&str; 24] = [
    "\"",
    "/*",
    "\\",
    "\0",
    "\u{feff}",
    "🎈",
    "\r",
    "2147483647",
    "1e39",
    "0x",
    "[]",
    "()",
    "none",
    "ret",
    "break",
    "self",
    "?",
    "_",
    "Err(\"e\")",
    "[[]]",
    "{ ret; }",
    "Unit",
    "List[Int]",
    "[0; 1024]",
];

/// Words, numbers and single signs, each with the space after it.
fn pieces(source: &str) -> Vec<&str> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let pairs = source.chars().zip(source.char_indices().skip(1));
    let joined = |a, b: char| b.is_whitespace() || is_word(a) && is_word(b);
    let cuts = pairs.filter(|(a, (_, b))| !joined(*a, *b)).map(|(_, (at, _))| at);
    let cuts = Vec::from_iter([0].into_iter().chain(cuts).chain([source.len()]));
    cuts.windows(2).map(|it| &source[it[0]..it[1]]).collect()
}

fn damaged<'a>(corpus: &[Vec<&'a str>], random: &mut Rng) -> String {
    let mut source = random.choice(corpus).unwrap().clone();
    for _ in 0..random.usize(1..4) {
        let donor = if random.bool() { &source.clone() } else { random.choice(corpus).unwrap() };
        let (at, from) = (random.usize(..source.len()), random.usize(..donor.len()));
        let kind = |it: &str| {
            it.chars().next().map(|it| (it.is_lowercase(), it.is_uppercase(), it.is_numeric()))
        };
        let is_end = |it: &&str| it.starts_with(';');
        let (removed, added): (usize, Vec<&'a str>) = match random.u32(..8) {
            0 => (random.usize(1..6), vec![]),
            1 => (random.usize(..2), vec![" ", random.choice(ODDITIES).unwrap(), " "]),
            2 => (
                random.usize(..9),
                donor[from..].iter().take(random.usize(1..9)).copied().collect(),
            ),
            // These last two often leave it readable, and so reach the later stages.
            3 | 4 => {
                let statement = donor[from..].split_inclusive(is_end).nth(1).unwrap_or_default();
                let after =
                    source[at..].iter().position(is_end).map_or(source.len(), |it| at + it + 1);
                source.splice(after..after, statement.to_vec());
                continue;
            }
            _ => (
                1,
                Vec::from_iter(
                    donor[from..].iter().copied().find(|it| kind(it) == kind(source[at])),
                ),
            ),
        };
        source.splice(at..(at + removed).min(source.len()), added);
        source.push(" ");
    }
    source.concat()
}

#[test]
fn a_damaged_program_compiles_and_runs_or_has_errors_that_can_be_shown() {
    let errors =
        repository().join("language/tests/errors").read_dir().unwrap().map(|it| it.unwrap().path());
    let mut errors = Vec::from_iter(errors.filter(|it| it.extension().unwrap() == "kj"));
    errors.sort();
    let sources = errors.iter().map(|it| fs::read_to_string(it).unwrap());
    let sources = sources.chain(EXAMPLES.iter().map(|it| it.source.into()));
    let sources = Vec::from_iter(sources.chain(manual::examples().into_iter().map(|it| it.source)));
    let corpus = Vec::from_iter(sources.iter().map(|it| pieces(it)));

    let setting = |name| std::env::var(name).map_or(0, |value| value.parse().unwrap());
    let (first, until) = (
        setting("THRONG_FUZZ_SEED"),
        Instant::now() + Duration::from_secs(setting("THRONG_FUZZ_SECONDS")),
    );
    let (mut tried, mut compiled) = (0, 0);
    for seed in (first..).take_while(|seed| *seed < first + 5000 || Instant::now() < until) {
        let source = damaged(&corpus, &mut Rng::with_seed(seed));
        let outcome = std::panic::catch_unwind(|| match Program::compile("m.kj", &source) {
            Ok(program) => {
                run_briefly(&program);
                true
            }
            Err(error) => report(&error).is_empty(),
        });
        compiled +=
            u32::from(outcome.unwrap_or_else(|_| panic!("THRONG_FUZZ_SEED={seed}\n{source}")));
        tried += 1;
    }
    println!("{compiled} of {tried} compiled");
    assert!(compiled > tried / 50);
}

/// A damaged loop may well run to the end of its budget, which takes seconds.
fn run_briefly(program: &Program) {
    if ["while", "2147483647"].iter().any(|it| program.source().contains(it)) {
        return;
    }
    let mut setup = Setup::new("").count(20);
    setup.max_entities = 2000;
    let fault = program.start(&setup).ok().and_then(|mut world| world.step().err());
    assert!(fault.as_ref().is_none_or(|it| !it.message.contains("panic")), "{fault:?}");
}
