//! The file of `--requests`: the lines of `throng ctl`, with weights and random entities.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};

use crate::cli::client::{split_command, stream_param};
use crate::files::Location;
use crate::files::whole::read_text;
use crate::json::UntypedMap;
use crate::methods;

const FILE_BYTES_MAX: u64 = 16 << 20;
/// As a string it stands for any entity, and as the key of an object for one of a selector's.
const RANDOM_ENTITY: &str = "$entity";

pub struct Line {
    /// In its file.
    pub number: usize,
    pub weight: f64,
    pub method: String,
    /// The text of its params, with a gap between each two for a random entity.
    pub pieces: Vec<String>,
    /// For each gap.
    pub selectors: Vec<Map<String, Value>>,
}

pub fn read(file: &Location) -> Result<Vec<Line>> {
    let (text, path) = (read_text(file, FILE_BYTES_MAX)?, file.path().display());
    let mut lines = Vec::new();
    for (number, written) in
        (1..).zip(text.split_terminator('\n').flat_map(|it| it.trim_end().split('\r')))
    {
        lines.extend(
            Line::parse(number, written).with_context(|| format!("{path}, line {number}"))?,
        );
    }
    ensure!(lines.iter().any(|it| it.weight > 0.0), "{path} has no request to send");
    Ok(lines)
}

impl Line {
    fn parse(number: usize, written: &str) -> Result<Option<Self>> {
        let (weight, command) = match split_command(written) {
            Some((first, rest)) if !first.starts_with(char::is_alphabetic) => {
                let weight = first
                    .trim_end_matches(['x', '%'])
                    .parse()
                    .ok()
                    .filter(|it| (0.0..=1e12).contains(it));
                let weight = weight.with_context(|| {
                    format!("expected a weight such as 9 or 0.5, or a method, got {first:?}")
                })?;
                (weight, rest.and_then(split_command).context("a method must follow the weight")?)
            }
            Some(command) => (1.0, command),
            None => return Ok(None),
        };
        let (method, json) =
            (methods::table().find(command.0)?.name.into(), command.1.unwrap_or("{}"));
        let params: Option<UntypedMap> = serde_json::from_str(json).with_context(|| {
            format!(
                "the params are not a JSON object (a random entity is {RANDOM_ENTITY:?}, in quotes)"
            )
        })?;
        let params = params.map_or_else(Map::new, |it| it.0);
        if let Some(param) = stream_param(command.0, &params) {
            bail!("{param}: a load has no streams; open them with `throng ctl` beside it");
        }
        let mut line =
            Self { number, weight, method, pieces: vec![String::new()], selectors: Vec::new() };
        line.write(&params.into())?;
        Ok(Some(line))
    }

    fn write(&mut self, value: &Value) -> Result<()> {
        match value {
            Value::String(text) if text == RANDOM_ENTITY => self.leave_gap(Map::new()),
            Value::Object(members) if let Some(selector) = members.get(RANDOM_ENTITY) => {
                let selector = selector.as_object().filter(|_| members.len() == 1);
                self.leave_gap(
                    selector
                        .context(
                            r#"expected a selector alone, as in {"$entity": {"with": "Unit"}}"#,
                        )?
                        .clone(),
                );
            }
            Value::Object(members) => {
                self.push("{");
                for (nth, (key, member)) in members.iter().enumerate() {
                    self.push(&format!(
                        "{}{}:",
                        if nth > 0 { "," } else { "" },
                        Value::from(&**key)
                    ));
                    self.write(member)?;
                }
                self.push("}");
            }
            Value::Array(items) => {
                self.push("[");
                for (nth, item) in items.iter().enumerate() {
                    self.push(if nth > 0 { "," } else { "" });
                    self.write(item)?;
                }
                self.push("]");
            }
            plain => self.push(&plain.to_string()),
        }
        Ok(())
    }

    fn push(&mut self, text: &str) {
        self.pieces.last_mut().expect("it starts with one").push_str(text);
    }

    fn leave_gap(&mut self, selector: Map<String, Value>) {
        self.selectors.push(selector);
        self.pieces.push(String::new());
    }
}
