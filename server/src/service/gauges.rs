//! The metrics that are read from the world when a monitor asks.

use serde_json::Value;

use crate::instance::Instance;
use crate::metrics::Metrics;

const RESOURCE_NUMBERS_MAX: usize = 1_000;

pub fn update(metrics: &Metrics, Instance { world, clock, .. }: &Instance) {
    metrics.tick.set(world.tick() as i64);
    metrics.paused.set(clock.is_paused().into());
    metrics.entities.set(world.len() as i64);
    metrics.contacts.set(world.contact_count() as i64);
    let mut numbers = Vec::new();
    list_numbers("", &world.state().resources().to_json(), &mut numbers);
    // Another world may have other resources.
    metrics.resources.reset();
    for (path, number) in numbers.iter().take(RESOURCE_NUMBERS_MAX) {
        metrics.resources.with_label_values(&[&path[1..]]).set(*number);
    }
}

fn list_numbers(path: &str, value: &Value, numbers: &mut Vec<(String, f64)>) {
    match value {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, it)| list_numbers(&format!("{path}.{name}"), it, numbers)),
        Value::Array(items) => (0..)
            .zip(items)
            .for_each(|(nth, it)| list_numbers(&format!("{path}.{nth}"), it, numbers)),
        _ => numbers
            .extend(value.as_f64().or(value.as_bool().map(f64::from)).map(|it| (path.into(), it))),
    }
}
