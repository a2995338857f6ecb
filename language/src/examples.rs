//! The programs of `models/`, which are built in.

/// A model to start from.
pub struct Example {
    /// Its file's, without `.kj`.
    pub name: &'static str,
    /// Its text.
    pub source: &'static str,
}

macro_rules! examples {
    ($($name:literal),*) => {
        &[$(Example { name: $name, source: include_str!(concat!("../models/", $name, ".kj")) }),*]
    };
}

/// The simplest come first.
pub const EXAMPLES: &[Example] = examples![
    "counter",
    "kettle",
    "spinners",
    "jump",
    "life",
    "fire",
    "sir_grid",
    "wealth",
    "flocking",
    "sir_people",
    "virus",
    "schelling",
    "schelling_in_turn",
    "wolf_sheep",
    "wolf_sheep_in_turn",
    "ants",
    "evacuation"
];

impl Example {
    /// The comment on its first line.
    pub fn about(&self) -> &'static str {
        self.source.lines().next().unwrap_or_default().trim_start_matches(['/', ' '])
    }
}
