//! Which columns each component has.

/// A component's place in the catalog.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub u8);

#[allow(missing_docs)]
impl ComponentId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    pub const fn column(self, part: u8) -> ColumnKey {
        ColumnKey { component: self, part }
    }
}

/// One column of one component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnKey {
    pub component: ComponentId,
    pub part: u8,
}

/// One word of one component's record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WordAddress {
    pub column: ColumnKey,
    /// Counted from the start of the column.
    pub word: usize,
}

/// The components that an entity has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentSet(u128);

#[allow(missing_docs)]
impl ComponentSet {
    pub const fn of(components: &[ComponentId]) -> Self {
        match components {
            [] => Self(0),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    #[must_use]
    pub const fn with(self, component: ComponentId) -> Self {
        Self(self.0 | 1 << component.0)
    }

    #[must_use]
    pub const fn without(self, component: ComponentId) -> Self {
        Self(self.0 & !(1 << component.0))
    }

    #[must_use]
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, component: ComponentId) -> bool {
        self.0 >> component.0 & 1 == 1
    }

    pub const fn has_all(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn has_any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = ComponentId> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| ComponentId(rest.trailing_zeros() as u8));
            rest &= rest.wrapping_sub(1);
            lowest
        })
    }
}

impl FromIterator<ComponentId> for ComponentSet {
    fn from_iter<I: IntoIterator<Item = ComponentId>>(components: I) -> Self {
        components.into_iter().fold(Self::default(), Self::with)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ColumnType {
    /// Among all the columns of its layout. The ids are first.
    pub(super) place: usize,
    /// Words an entity.
    pub width: usize,
}

/// The columns of every component, by [`ComponentId`].
///
/// A component's value is a *record*: the words of its columns, one after another.
#[derive(Clone, Default)]
pub struct Layout(Vec<Box<[ColumnType]>>);

impl Layout {
    /// legion tracks an archetype's columns in 128 bits, and the ids take one.
    pub const COLUMNS_MAX: usize = 127;

    /// Adds a component with columns of these widths, none of which is zero. `None` if the columns
    /// would be more than [`Self::COLUMNS_MAX`].
    pub fn add(&mut self, widths: &[usize]) -> Option<ComponentId> {
        let taken = self.0.iter().flatten().count();
        (taken + widths.len() <= Self::COLUMNS_MAX).then(|| {
            let columns =
                (taken + 1..).zip(widths).map(|(place, &width)| ColumnType { place, width });
            self.0.push(columns.collect());
            ComponentId(self.0.len() as u8 - 1)
        })
    }

    pub fn of(&self, component: ComponentId) -> &[ColumnType] {
        &self.0[component.index()]
    }

    pub fn width(&self, column: ColumnKey) -> usize {
        self.of(column.component)[usize::from(column.part)].width
    }

    /// A table's columns: the slot and generation, then each component's in turn.
    pub(super) fn columns(&self, components: ComponentSet) -> impl Iterator<Item = ColumnType> {
        let values = components.iter().flat_map(|component| self.of(component)).copied();
        std::iter::once(ColumnType { place: 0, width: 2 }).chain(values)
    }

    pub fn locate(&self, component: ComponentId, mut word: usize) -> WordAddress {
        let mut part = 0;
        for column in self.of(component) {
            if word < column.width {
                break;
            }
            word -= column.width;
            part += 1;
        }
        WordAddress { column: component.column(part), word }
    }
}
