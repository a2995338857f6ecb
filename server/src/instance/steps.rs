//! The ticks that `sim.step` has asked for.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::Serialize;

use crate::protocol::ConnectionId;
use crate::refusal::{Refusal, Result};

/// Steps that nobody waits for merge, so every connection can have one and still leave room.
const QUEUED_MAX: usize = 4_096;

#[derive(Default)]
pub struct Steps(VecDeque<Step>);

pub struct Step {
    pub waiter: Option<ConnectionId>,
    ticks: u64,
    ran: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Stepped {
    /// How many ticks were asked for.
    pub queued_ticks: u64,
    /// How many of them have run.
    pub ran: u64,
    pub tick: u64,
}

impl Steps {
    pub fn queue(&mut self, ticks: u64, waiter: Option<ConnectionId>) -> Result<()> {
        let is_full = self.0.len() == QUEUED_MAX;
        match self.0.back_mut() {
            _ if ticks == 0 => {}
            Some(last) if last.waiter.or(waiter).is_none() => {
                last.ticks = last.ticks.saturating_add(ticks);
            }
            _ if is_full => return Err(Refusal::limit(format!("{QUEUED_MAX} steps are queued"))),
            _ => self.0.push_back(Step { waiter, ticks, ran: 0 }),
        }
        Ok(())
    }

    pub fn are_queued(&self) -> bool {
        !self.0.is_empty()
    }

    /// Returns the step that this tick completes, if any.
    pub fn count_tick(&mut self) -> Option<Step> {
        self.0.pop_front_if(|step| {
            step.ran += 1;
            step.ran == step.ticks
        })
    }

    pub fn take_all(&mut self) -> VecDeque<Step> {
        std::mem::take(&mut self.0)
    }
}

impl Step {
    pub fn report(&self, tick: u64) -> Stepped {
        Stepped { queued_ticks: self.ticks, ran: self.ran, tick }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::refusal::Code;

    #[test]
    fn only_steps_that_are_waited_for_fill_the_queue() {
        let mut steps = Steps::default();
        let waiter = Some(ConnectionId { slot: 0, serial: 0 });
        (0..2 * QUEUED_MAX).for_each(|_| steps.queue(u64::MAX, None).unwrap());
        (1..QUEUED_MAX).for_each(|_| steps.queue(1, waiter).unwrap());
        assert_eq!(steps.queue(1, waiter).unwrap_err().code, Code::Limit);
    }
}
