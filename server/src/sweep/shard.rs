//! One process's share of a sweep.

use std::env;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The variables in which launchers give a process its rank and their number: Open MPI, MPICH, `srun`.
const RANKS: [(&str, &str); 3] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];

/// Every `count`th run from `index` on, so that each has some of the slow ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    fn new(index: u32, count: u32) -> Result<Self, String> {
        let cause = || format!("there is no shard {index} of {count}; they count from 0");
        (index < count).then_some(Self { index, count }).ok_or_else(cause)
    }

    /// A rank within a task of a SLURM array has a share of that task's share.
    pub fn of_launcher() -> Result<Self, String> {
        let number = |name: &str| env::var(name).ok()?.parse::<u32>().ok();
        let rank =
            RANKS.iter().find_map(|(rank, size)| Some(Self::new(number(rank)?, number(size)?)));
        let array = |name| number(&format!("SLURM_ARRAY_TASK_{name}"));
        let task = array("ID").zip(array("COUNT")).map(|(id, count)| {
            let (first, step) = (array("MIN").unwrap_or(0), array("STEP").unwrap_or(1).max(1));
            match array("MAX") {
                Some(last) if last.saturating_sub(first) / step != count.saturating_sub(1) => {
                    Err("the array's ids have gaps; give --shard $SLURM_ARRAY_TASK_ID/N".into())
                }
                _ => Self::new(id.saturating_sub(first) / step, count),
            }
        });
        match (task.transpose()?, rank.transpose()?) {
            (Some(task), Some(rank)) => {
                let count =
                    task.count.checked_mul(rank.count).ok_or("there are too many shards")?;
                Self::new(task.index * rank.count + rank.index, count)
            }
            (task, rank) => task.or(rank).ok_or_else(|| {
                "this process was not started by mpirun, srun or a SLURM array; give I/N".into()
            }),
        }
    }

    pub fn runs(self, total: u64) -> impl Iterator<Item = u64> + Clone {
        (self.index.into()..total).step_by(self.count as usize)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(a, b)| a.trim().parse().ok().zip(b.trim().parse().ok()));
        let (index, count) = numbers.ok_or("expected a share such as 0/4, or auto")?;
        Self::new(index, count)
    }
}
