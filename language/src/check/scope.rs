//! The variables that can be named.

use crate::typed::LocalId;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub enum Binding {
    Local(LocalId),
    Global(usize),
}

#[derive(Default)]
pub struct Scope {
    /// A later one hides the earlier ones of its name.
    pub bindings: FxHashMap<String, Vec<Binding>>,
    order: Vec<String>,
}

impl Scope {
    pub fn add(&mut self, name: &str, binding: Binding) {
        if name != "_" {
            self.bindings.entry(name.into()).or_default().push(binding);
            self.order.push(name.into());
        }
    }

    pub fn find(&self, name: &str) -> Option<Binding> {
        self.bindings.get(name)?.last().copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.order.iter().map(String::as_str)
    }

    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// Forgets all but the first `len`.
    pub fn truncate(&mut self, len: usize) {
        for name in self.order.drain(len..) {
            self.bindings.entry(name).or_default().pop();
        }
    }
}
