//! The types of values, and how each lies in 32-bit words.
//!
//! A struct's words are those of its record in the engine, with one exception: of a rotation's
//! four words, the first three hold its angles.

use std::fmt;
use std::sync::{Arc, LazyLock};
use throng_engine::internal::ComponentId;

/// The words of `none`.
pub const NO_ENTITY: [u32; 2] = [u32::MAX; 2];
/// A `Res` begins with the site of its error, which is 0 if it has none, and the error's message.
pub const RES_HEAD_WORDS: usize = 2;
pub const ROTATION_WORDS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Unit,
    Bool,
    Int,
    Number,
    Double,
    /// A handle into the world's strings.
    String,
    Color,
    Vec3,
    Entity,
    Enum(Arc<Enumeration>),
    Struct(Arc<Structure>),
    Array(Arc<Type>, usize),
    /// A handle into the interpreter's lists.
    List(Arc<Type>),
    Res(Arc<Type>),
    /// The function's name, and the entity that it is bound to.
    Function(Arc<Signature>),
    /// What `bind` gives: an entity, standing for this component of it.
    Bound(Arc<Structure>),
    /// Of `ret` and `break`, which give no value.
    Never,
    /// Of something that has been reported. It fits everywhere.
    Unknown,
}

#[derive(Debug)]
pub struct Enumeration {
    pub name: String,
    pub variants: Vec<String>,
    /// The engine's are written as strings.
    pub is_builtin: bool,
}

#[derive(Debug)]
pub struct Structure {
    pub name: String,
    pub fields: Vec<Field>,
    pub default: Vec<u32>,
    pub home: Home,
    pub depth: usize,
    /// Whether the wire shows its one field in its place, as it does for `Tag`.
    pub is_bare: bool,
}

/// Where the world keeps the values of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Component(ComponentId),
    Resource { index: usize, is_optional: bool },
    Event(usize),
    Nowhere,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: usize,
    pub is_required: bool,
    pub storage: Storage,
}

/// What the engine knows of a field beyond its type.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Storage {
    #[default]
    Plain,
    /// Its numbers lie between these.
    Ranged([f32; 2]),
    /// An `Int` that stands for 32 bits, such as a collider's mask.
    Unsigned,
    /// A `Vec3` of angles, stored as a quaternion.
    Rotation,
    /// The entity of the function before it, such as `Button.target`.
    Shared,
}

#[derive(Debug, PartialEq)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
}

/// A scalar of a value, and the word at which it starts.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub word: usize,
    pub kind: LeafKind,
    pub storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeafKind {
    Number,
    Double,
    Entity,
    Text,
    /// One word, equal when its bits are.
    Bits,
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn res(value: Self) -> Self {
        Self::Res(value.into())
    }

    /// What a button's action has, or with a value a slider's.
    pub fn action(value: Option<Self>) -> Self {
        let parameters = Vec::from_iter(value);
        Self::Function(Signature { parameters, result: Self::res(Self::Unit) }.into())
    }

    pub fn words(&self) -> usize {
        match self {
            Self::Unit | Self::Never | Self::Unknown => 0,
            Self::Bool | Self::Int | Self::Number | Self::String | Self::Color => 1,
            Self::Enum(_) | Self::List(_) => 1,
            Self::Double | Self::Entity | Self::Bound(_) => 2,
            Self::Vec3 | Self::Function(_) => 3,
            Self::Struct(structure) => structure.default.len(),
            Self::Array(item, len) => item.words() * len,
            Self::Res(value) => RES_HEAD_WORDS + value.words(),
        }
    }

    /// The value of a field that states no default.
    pub fn zero(&self) -> Vec<u32> {
        match self {
            Self::Entity => NO_ENTITY.into(),
            Self::Function(_) => [&[0][..], &NO_ENTITY].concat(),
            Self::Struct(structure) => structure.default.clone(),
            Self::Array(item, len) => item.zero().repeat(*len),
            _ => vec![0; self.words()],
        }
    }

    pub fn depth(&self) -> usize {
        match self {
            Self::Struct(structure) => structure.depth,
            Self::Array(inner, _) | Self::List(inner) | Self::Res(inner) => 1 + inner.depth(),
            _ => 0,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self, Self::Int | Self::Number | Self::Double)
    }

    /// Whether it, or any part of it but a struct's fields, is a `wanted` type.
    pub fn contains(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self)
            || match self {
                Self::Array(inner, _) | Self::List(inner) | Self::Res(inner) => {
                    inner.contains(wanted)
                }
                Self::Function(it) => {
                    it.parameters.iter().chain([&it.result]).any(|it| it.contains(wanted))
                }
                _ => false,
            }
    }

    pub fn is_unknown(&self) -> bool {
        self.contains(&|it| *it == Self::Unknown)
    }

    /// Whether it has a list that was made as `[]`, and has had no item yet to give it a type.
    pub fn has_untyped_list(&self) -> bool {
        self.contains(&|it| matches!(it, Self::List(item) if **item == Self::Never))
    }

    /// Those that can follow a dot.
    pub fn fields(&self) -> &[Field] {
        static AXES: LazyLock<[Field; 3]> = LazyLock::new(|| {
            [("x", 0), ("y", 1), ("z", 2)].map(|(name, at)| Field::plain(name, Type::Number, at))
        });
        match self {
            Self::Struct(structure) => &structure.fields,
            Self::Vec3 => &*AXES,
            _ => &[],
        }
    }

    /// The word that is the handle of a list, and that list's items. No value has two.
    pub fn list_word(&self) -> Option<(usize, &Self)> {
        match self {
            Self::List(item) => Some((0, item)),
            Self::Res(value) => value.list_word().map(|(word, it)| (RES_HEAD_WORDS + word, it)),
            _ => None,
        }
    }

    pub fn has_array(&self) -> bool {
        match self {
            Self::Struct(structure) => structure.fields.iter().any(|it| it.ty.has_array()),
            _ => matches!(self, Self::Array(..)),
        }
    }

    /// `storage` is that of the field which holds the value, if one does.
    pub fn leaves(&self, storage: Storage) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.add_leaves(0, storage, &mut leaves);
        leaves
    }

    pub fn words_of(&self, kind: LeafKind) -> impl Iterator<Item = usize> + use<> {
        self.leaves(Storage::Plain).into_iter().filter(move |it| it.kind == kind).map(|it| it.word)
    }

    /// The first word of each rotation among its fields.
    pub fn rotations(&self) -> Vec<usize> {
        let leaves = self.leaves(Storage::Plain).into_iter();
        leaves.filter(|it| it.storage == Storage::Rotation).map(|it| it.word).step_by(3).collect()
    }

    fn add_leaves(&self, word: usize, storage: Storage, leaves: &mut Vec<Leaf>) {
        let mut add = |offset, kind| leaves.push(Leaf { word: word + offset, kind, storage });
        match self {
            Self::Unit | Self::Never | Self::Unknown => {}
            Self::Bool | Self::Int | Self::Color | Self::Enum(_) | Self::List(_) => {
                add(0, LeafKind::Bits);
            }
            Self::Number => add(0, LeafKind::Number),
            Self::Double => add(0, LeafKind::Double),
            Self::String => add(0, LeafKind::Text),
            Self::Entity | Self::Bound(_) => add(0, LeafKind::Entity),
            Self::Vec3 => (0..3).for_each(|axis| add(axis, LeafKind::Number)),
            Self::Function(_) => {
                add(0, LeafKind::Text);
                add(1, LeafKind::Entity);
            }
            Self::Res(value) => {
                add(1, LeafKind::Text);
                value.add_leaves(word + RES_HEAD_WORDS, storage, leaves);
            }
            Self::Array(item, len) => {
                let width = item.words();
                (0..*len).for_each(|index| item.add_leaves(word + index * width, storage, leaves));
            }
            Self::Struct(structure) => {
                for field in structure.own_fields() {
                    field.ty.add_leaves(word + field.offset, field.storage, leaves);
                }
            }
        }
    }
}

impl Leaf {
    /// Given the words of the whole value. What is no number counts as finite.
    pub fn is_finite(&self, words: &[u32]) -> bool {
        match self.kind {
            LeafKind::Number => f32::from_bits(words[self.word]).is_finite(),
            // Its exponent lies in its second word.
            LeafKind::Double => f64::from_bits(u64::from(words[self.word + 1]) << 32).is_finite(),
            _ => true,
        }
    }
}

impl Structure {
    /// `DataError`, whose words are those of its message.
    pub fn data_error() -> Self {
        Self::plain("DataError", [("message", Type::String)])
    }

    /// One that the world does not keep.
    pub fn plain<'n>(name: &str, parts: impl IntoIterator<Item = (&'n str, Type)>) -> Self {
        let (mut fields, mut default) = (Vec::new(), Vec::new());
        for (name, ty) in parts {
            fields.push(Field::plain(name, ty.clone(), default.len()));
            default.extend(ty.zero());
        }
        let depth = 1 + fields.iter().map(|it| it.ty.depth()).max().unwrap_or(0);
        Self { name: name.into(), fields, default, home: Home::Nowhere, depth, is_bare: false }
    }

    /// Those with words of their own.
    pub fn own_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|it| it.storage != Storage::Shared)
    }
}

impl Field {
    pub fn plain(name: &str, ty: Type, offset: usize) -> Self {
        Self { name: name.into(), ty, offset, is_required: false, storage: Storage::Plain }
    }

    /// How the wire shows a function value.
    pub fn of_function() -> [Self; 2] {
        [Self::plain("action", Type::String, 0), Self::plain("target", Type::Entity, 1)]
    }
}

/// A program's type may have the name of one of the engine's, but never its home.
impl PartialEq for Structure {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.home == other.home
    }
}

impl PartialEq for Enumeration {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enum(enumeration) => f.write_str(&enumeration.name),
            Self::Struct(structure) => f.write_str(&structure.name),
            Self::Array(item, len) => write!(f, "[{item}; {len}]"),
            Self::List(item) => write!(f, "List[{item}]"),
            Self::Res(value) => write!(f, "Res[{value}, DataError]"),
            Self::Bound(structure) => write!(f, "Bind[{}]", structure.name),
            Self::Function(signature) => {
                let parameters = Vec::from_iter(signature.parameters.iter().map(Self::to_string));
                write!(f, "func({})", parameters.join(", "))?;
                match &signature.result {
                    Self::Unit => Ok(()),
                    result => write!(f, " -> {result}"),
                }
            }
            Self::Never | Self::Unknown => f.write_str("_"),
            plain => write!(f, "{plain:?}"),
        }
    }
}
