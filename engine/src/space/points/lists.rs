//! A list for each asker of a batch.

/// They are kept as the tasks made them, which spares a scatter of all their items.
pub struct Lists<T> {
    tasks: Vec<TaskLists<T>>,
    /// Each asker's place among all the tasks' lists.
    places: Vec<u32>,
}

/// Enough work to hide the cost of handing it to another thread.
pub const ASKERS_A_TASK: usize = 256;

/// The lists of one task, end to end.
pub struct TaskLists<T> {
    items: Vec<T>,
    /// Where each list starts, and where the last ends.
    starts: Vec<u32>,
}

impl<T> TaskLists<T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(lists + 1);
        starts.push(0);
        Self { items: Vec::with_capacity(items), starts }
    }

    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }
}

impl<T> Lists<T> {
    /// Every task but the last has [`ASKERS_A_TASK`] lists.
    pub(super) fn new(tasks: Vec<TaskLists<T>>, places: Vec<u32>) -> Self {
        Self { tasks, places }
    }

    /// In the order of the askers.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        self.places.iter().map(|place| {
            let (task, list) = (*place as usize / ASKERS_A_TASK, *place as usize % ASKERS_A_TASK);
            let TaskLists { items, starts } = &self.tasks[task];
            &items[starts[list] as usize..starts[list + 1] as usize]
        })
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let (mut tasks, mut places) = (Vec::new(), Vec::new());
        for (place, list) in lists.into_iter().enumerate() {
            tasks.resize_with(place / ASKERS_A_TASK + 1, || TaskLists::with_capacity(0, 0));
            tasks[place / ASKERS_A_TASK].push(list);
            places.push(place as u32);
        }
        Self { tasks, places }
    }
}
